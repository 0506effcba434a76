#include "server/advice/tool_table.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/protos/enum_words.h"
#include "server/advice/elsewhere.h"
#include "server/advice/shared_cache.h"

namespace secateur::tools {
namespace {

// Where clients' verdicts on a tool differ, its row shows the first of them in this order.
constexpr v1::ToolVerdict kByUrgency[] = {
    v1::TOOL_VERDICT_BRING_BACK,   v1::TOOL_VERDICT_DEFER,       v1::TOOL_VERDICT_REMOVE,
    v1::TOOL_VERDICT_SCHEDULED,    v1::TOOL_VERDICT_ROLLED_BACK, v1::TOOL_VERDICT_USED,
    v1::TOOL_VERDICT_SHARED_CACHE, v1::TOOL_VERDICT_DEFERRED,    v1::TOOL_VERDICT_THIN,
    v1::TOOL_VERDICT_KEPT,         v1::TOOL_VERDICT_IMPLIED,     v1::TOOL_VERDICT_CORE,
    v1::TOOL_VERDICT_REMOVED,      v1::TOOL_VERDICT_SMALL};

v1::ToolVerdict MostUrgent(const std::set<v1::ToolVerdict>& verdicts) {
  return *std::ranges::find_if(kByUrgency,
                               [&](auto verdict) { return verdicts.contains(verdict); });
}

void SetVerdict(v1::ToolVerdict verdict, const std::string& reason, v1::ToolAdvice& advice) {
  advice.set_verdict_code(verdict);
  advice.set_verdict(EnumWords(v1::ToolVerdict_Name(verdict), "TOOL_VERDICT_"));
  advice.set_evidence(reason);
}

void Rank(google::protobuf::RepeatedPtrField<v1::ToolAdvice>& items) {
  const auto key = [](const v1::ToolAdvice* item) {
    return std::tuple(-item->monthly_micros() - item->equivalent_monthly_micros(), -item->tokens(),
                      std::string_view(item->name()));
  };
  std::sort(items.pointer_begin(), items.pointer_end(),
            [&](const auto* a, const auto* b) { return key(a) < key(b); });
}

class ToolTable {
 public:
  ToolTable(std::span<const Audience> audiences, const Evidence& evidence, const Question& question,
            Basis basis)
      : audiences_(audiences), evidence_(evidence), question_(question), basis_(basis) {}

  void AddRows(v1::ListToolsResponse& answer) const {
    WeighedTools merged;
    for (const Audience& audience : audiences_) {
      for (const auto& [name, tool] : audience.tools) {
        if (audiences_.size() > 1 && !merged.contains(name)) merged[name] = Merged(name);
      }
    }
    const auto& tools = audiences_.size() > 1 ? merged : audiences_.front().tools;
    std::set<std::string> globs;
    for (const auto& [name, tool] : tools) {
      v1::ToolAdvice& row = *answer.add_tools() = RowOf(name, tool);
      LookElsewhere(tool, {&tool}, tools, row);
      row.set_server(ServerOf(name, tool.coverage));
      if (!row.server().empty()) globs.insert(row.server());
    }
    for (const std::string& glob : globs) {
      const std::vector<const Weighed*> covered = Covered(tools, glob);
      const Weighed server = WholeServer(covered);
      v1::ToolAdvice& row = *answer.add_servers() = RowOf(glob, server);
      LookElsewhere(server, {covered.begin(), covered.end()}, tools, row);
      row.set_tool_count(std::ssize(covered));
    }
    Rank(*answer.mutable_tools());
    Rank(*answer.mutable_servers());
  }

 private:
  v1::ToolAdvice Measure(const std::string& name, const Coverage& tool) const {
    v1::ToolAdvice advice;
    advice.set_name(name);
    advice.mutable_clients()->Assign(tool.clients.begin(), tool.clients.end());
    advice.mutable_cut_by()->Assign(tool.cut_by.begin(), tool.cut_by.end());
    advice.set_bytes(tool.bytes);
    advice.set_tokens(tool.tokens);
    ToolUse total;
    for (const auto& [group, use] : tool.by_group) {
      total += use;
      advice.set_hosts(advice.hosts() + use.hosts.size());
      advice.set_calling_hosts(advice.calling_hosts() + use.calling_hosts.size());
    }
    // A tool that every host keeps shows what that costs.
    const bool all_kept = !tool.is_open && tool.deferred_by.empty() && tool.removed_by.empty();
    const ToolUse& priced = all_kept ? tool.all : total;
    advice.set_conversations(total.conversations);
    advice.set_removed_conversations(total.removed_conversations);
    advice.set_deferred_conversations(total.deferred_conversations);
    advice.set_calls(total.calls);
    advice.set_loads(total.loads);
    advice.set_unloaded_calls(total.unloaded_calls);
    advice.set_monthly_micros(basis_.Monthly(priced.cost_micros));
    advice.set_equivalent_monthly_micros(basis_.Monthly(priced.equivalent_micros));
    advice.set_monthly_load_micros(basis_.Monthly(total.load_micros));
    return advice;
  }

  // Turns "used" into "remove elsewhere" if its callers have a label in common. `parts` are those
  // of `tools` that the row stands for.
  void LookElsewhere(const Weighed& whole, const std::set<const Weighed*>& parts,
                     const WeighedTools& tools, v1::ToolAdvice& advice) const {
    if (!whole.weighing.removable_elsewhere || advice.calls() == 0) return;
    const Coverage& tool = whole.coverage;
    const auto found = FindElsewhere(tool.by_group, evidence_.groups, question_.min_conversations);
    if (!found) return;
    const int64_t loss = SharedCacheLossOf(tools, [&](const Weighed& each, size_t group) {
      return parts.contains(&each) && found->others.contains(group) ? Edit::kLeftOut : Edit::kNone;
    });
    const int64_t saving = found->cost_micros + found->equivalent_micros;
    if (!Outweighs(saving, loss)) return;
    SetVerdict(
        v1::TOOL_VERDICT_REMOVE_ELSEWHERE,
        fmt::format("{}, all with {}={}; elsewhere {}, never called", DescribeCalls(tool.by_group),
                    found->key, found->value, DescribeOffers(found->others)),
        advice);
    const std::string spared = fmt::format("{}!={}", found->key, QuotedLabelValue(found->value));
    advice.set_spare_selector(question_.hosts.empty() ? spared : question_.hosts + "," + spared);
    advice.set_spare_monthly_micros(
        basis_.Monthly(static_cast<double>(found->cost_micros) * (1 - Ratio(loss, saving))));
    std::string list =
        fmt::format("{}-not-{}", question_.list.empty() ? "unused" : question_.list, found->value)
            .substr(0, 60);
    std::ranges::replace_if(list, [](char c) { return !absl::ascii_isalnum(c); }, '-');
    Draft draft = DraftOfOwnList(question_, list, advice.spare_selector());
    draft.remove = {advice.name()};
    const v1::Proposal proposal = Finish(draft, basis_.days, basis_.hosts);
    advice.set_command(proposal.command());
    *advice.mutable_spare_request() = proposal.request();
  }

  // A tool's row, over all clients.
  Weighed Merged(const std::string& name) const {
    Weighed merged{.weighing = {.removable_elsewhere = true}};
    std::set<v1::ToolVerdict> verdicts;
    std::vector<std::string> reasons;
    std::set<std::string> distinct;
    for (const Audience& audience : audiences_) {
      const auto found = audience.tools.find(name);
      if (found == audience.tools.end()) continue;
      const auto& [coverage, weighing] = found->second;
      merged.coverage += coverage;
      verdicts.insert(weighing.verdict);
      reasons.push_back(*coverage.clients.begin() + ": " + weighing.reason);
      distinct.insert(weighing.reason);
      merged.weighing.saving_micros += weighing.saving_micros;
      merged.weighing.equivalent_saving_micros += weighing.equivalent_saving_micros;
      merged.weighing.removable_elsewhere &= weighing.removable_elsewhere;
    }
    merged.weighing.verdict = MostUrgent(verdicts);
    merged.weighing.reason = distinct.size() == 1 ? *distinct.begin() : Join(reasons, ". ");
    return merged;
  }

  static Weighed WholeServer(std::span<const Weighed* const> tools) {
    Weighed server{.weighing = {.removable_elsewhere = true}};
    Coverage& sum = server.coverage;
    for (const Weighed* tool : tools) {
      const auto& [coverage, weighing] = *tool;
      server.weighing.saving_micros += weighing.saving_micros;
      server.weighing.equivalent_saving_micros += weighing.equivalent_saving_micros;
      server.weighing.removable_elsewhere &=
          weighing.removable_elsewhere || weighing.verdict == v1::TOOL_VERDICT_REMOVE;
      sum.clients.insert(coverage.clients.begin(), coverage.clients.end());
      sum.cut_by.insert(coverage.cut_by.begin(), coverage.cut_by.end());
      sum.bytes += coverage.bytes;
      sum.tokens += coverage.tokens;
      sum.all += coverage.all;
      sum.is_open = sum.is_open || coverage.kept_by.empty() || coverage.is_open;
      for (const auto& [group, use] : coverage.by_group) sum.by_group[group].AddSibling(use);
    }
    server.weighing.verdict = VerdictOfServer(tools);
    server.weighing.reason = DescribeUse(sum);
    return server;
  }

  v1::ToolAdvice RowOf(const std::string& name, const Weighed& tool) const {
    v1::ToolAdvice row = Measure(name, tool.coverage);
    SetVerdict(tool.weighing.verdict, tool.weighing.reason, row);
    row.set_saving_micros(basis_.Monthly(tool.weighing.saving_micros));
    row.set_equivalent_saving_micros(basis_.Monthly(tool.weighing.equivalent_saving_micros));
    return row;
  }

  const std::span<const Audience> audiences_;
  const Evidence& evidence_;
  const Question& question_;
  const Basis basis_;
};

}  // namespace

void AddToolTable(std::span<const Audience> audiences, const Evidence& evidence,
                  const Question& question, Basis basis, v1::ListToolsResponse& answer) {
  ToolTable(audiences, evidence, question, basis).AddRows(answer);
}

}  // namespace secateur::tools
