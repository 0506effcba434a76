#include "server/advice/advisor.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <tuple>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/protos/enum_words.h"
#include "common/rules/catalog.h"
#include "common/rules/lists.h"
#include "common/rules/protected_tools.h"
#include "server/advice/cache_advice.h"
#include "server/advice/draft.h"
#include "server/advice/elsewhere.h"
#include "server/advice/weighing.h"

namespace secateur::tools {
namespace {

constexpr int64_t kSecondsPerDay = 86400;

// A tool as one list sees it.
struct Weighed {
  Coverage coverage;
  Weighing weighing;
};

// The clients that share a list, and their tools by name.
struct Audience {
  Draft draft;
  std::set<std::string> clients;
  std::map<std::string, Weighed> tools;
};

// Where clients' verdicts on a tool differ, its row shows the first of them in this order.
constexpr v1::ToolVerdict kByUrgency[] = {
    v1::TOOL_VERDICT_BRING_BACK, v1::TOOL_VERDICT_DEFER,       v1::TOOL_VERDICT_REMOVE,
    v1::TOOL_VERDICT_SCHEDULED,  v1::TOOL_VERDICT_ROLLED_BACK, v1::TOOL_VERDICT_USED,
    v1::TOOL_VERDICT_DEFERRED,   v1::TOOL_VERDICT_THIN,        v1::TOOL_VERDICT_KEPT,
    v1::TOOL_VERDICT_IMPLIED,    v1::TOOL_VERDICT_CORE,        v1::TOOL_VERDICT_REMOVED,
    v1::TOOL_VERDICT_SMALL};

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

std::string ServerOf(const std::string& name, const Coverage& tool) {
  return catalog::ServerGlob(*tool.clients.begin(), name);
}

// Every tool that the glob covers, whichever server it belongs to.
template <typename Tools>
auto Covered(const Tools& tools, const std::string& glob) {
  const std::string stem = glob.substr(0, glob.size() - 1);
  const auto first = tools.lower_bound(stem);
  return std::ranges::subrange(first, std::find_if(first, tools.end(), [&](const auto& tool) {
                                 return !tool.first.starts_with(stem);
                               }));
}

class Advisor {
 public:
  Advisor(Evidence evidence, const Question& question)
      : evidence_(std::move(evidence)), question_(question) {
    const int64_t today = absl::ToUnixSeconds(question.now) / kSecondsPerDay;
    days_ = std::max<int64_t>(today - evidence_.first_day / kSecondsPerDay + 1, 1);
    for (const auto& [client, spend] : evidence_.spend) clients_.insert(client);
    for (const auto& [name, offers] : evidence_.tools) {
      for (const auto& [client, offer] : offers) {
        clients_.insert(client);
        for (const auto& [host, use] : offer.by_host) {
          if (use.calls > 0) called_.insert(name);
          reporting_.insert(host);
        }
      }
    }
    refusals_.emplace(question.rolled_back, called_);
    FormAudiences();
  }

  v1::ListToolsResponse Answer() {
    v1::ListToolsResponse answer;
    answer.set_days(evidence_.first_day == INT64_MAX ? 0 : static_cast<int>(days_));
    answer.set_hosts(std::ssize(reporting_));
    WeighTools();
    AddRows(answer);
    for (Audience& audience : audiences_) {
      for (const v1::ToolAdvice& row : answer.tools()) DraftTool(row.name(), audience);
      DraftSchemas(audience);
      if (!question_.for_autopilot) DraftCache(audience);
      for (const std::string& client : audience.clients) {
        const v1::Counts& spend = evidence_.spend[client].all;
        answer.set_bill_micros(answer.bill_micros() + Monthly(spend.cost_micros()));
        answer.set_equivalent_bill_micros(answer.equivalent_bill_micros() +
                                          Monthly(spend.equivalent_cost_micros()));
      }
    }
    AddProposals(answer);
    return answer;
  }

 private:
  int64_t Monthly(int64_t micros) const {
    return std::llround(static_cast<double>(micros) * 30 / static_cast<double>(days_));
  }

  void FormAudiences() {
    std::erase_if(clients_, [](const std::string& client) {
      return std::ranges::count(rules::ClientNames(), client) == 0;
    });
    if (question_.list.empty() && clients_.size() > 1) {
      for (const std::string& client : clients_) {
        audiences_.push_back(
            {DraftOfOwnList(question_, "unused-" + client, question_.hosts, client), {client}});
      }
      return;
    }
    Audience all{question_.list.empty() ? DraftOfOwnList(question_, "unused", question_.hosts)
                                        : DraftOf(question_, question_.list, question_.hosts)};
    for (const std::string& client : clients_) {
      if (rules::Applies(all.draft.list, {.client = client})) all.clients.insert(client);
    }
    audiences_.push_back(std::move(all));
  }

  void WeighTools() {
    const std::map<std::string, std::string> implied = catalog::Implied(called_);
    const Circumstances known{question_, called_, implied, *refusals_, days_};
    Coverer coverer(question_, evidence_);
    for (Audience& audience : audiences_) {
      for (auto& [name, offers] : evidence_.tools) {
        for (auto& [client, offer] : offers) {
          if (!audience.clients.contains(client)) continue;
          Coverage coverage = coverer.Cover(name, client, std::move(offer));
          Coverage& sum = audience.tools[name].coverage;
          if (sum.clients.empty()) {
            sum = std::move(coverage);
          } else {
            sum += coverage;
          }
        }
      }
      for (auto& [name, tool] : audience.tools) tool.weighing = Weigh(name, tool.coverage, known);
    }
  }

  v1::ToolAdvice Measure(const std::string& name, const Coverage& tool) const {
    v1::ToolAdvice advice;
    advice.set_name(name);
    advice.mutable_clients()->Assign(tool.clients.begin(), tool.clients.end());
    advice.mutable_cut_by()->Assign(tool.cut_by.begin(), tool.cut_by.end());
    advice.set_bytes(tool.bytes);
    advice.set_tokens(tool.tokens);
    ToolUse total;
    for (const auto& [host, use] : tool.by_host) {
      total += use;
      if (use.conversations > 0) advice.set_hosts(advice.hosts() + 1);
      if (use.calls > 0) advice.set_calling_hosts(advice.calling_hosts() + 1);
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
    advice.set_monthly_micros(Monthly(priced.cost_micros));
    advice.set_equivalent_monthly_micros(Monthly(priced.equivalent_micros));
    advice.set_monthly_load_micros(Monthly(total.load_micros));
    return advice;
  }

  // Turns "used" into "remove elsewhere" if its callers have a label in common.
  void LookElsewhere(const Coverage& tool, v1::ToolAdvice& advice) const {
    const auto found = FindElsewhere(tool.by_host, evidence_.hosts, question_.min_conversations);
    if (!found) return;
    SetVerdict(
        v1::TOOL_VERDICT_REMOVE_ELSEWHERE,
        fmt::format("{}, all with {}={}; elsewhere {}, never called", DescribeCalls(tool.by_host),
                    found->key, found->value, DescribeOffers(found->others)),
        advice);
    const std::string spared = fmt::format("{}!={}", found->key, QuotedLabelValue(found->value));
    advice.set_spare_selector(question_.hosts.empty() ? spared : question_.hosts + "," + spared);
    advice.set_spare_monthly_micros(Monthly(found->cost_micros));
    std::string list =
        fmt::format("{}-not-{}", question_.list.empty() ? "unused" : question_.list, found->value)
            .substr(0, 60);
    std::ranges::replace_if(list, [](char c) { return !absl::ascii_isalnum(c); }, '-');
    Draft draft = DraftOfOwnList(question_, list, advice.spare_selector());
    draft.remove = {advice.name()};
    const v1::Proposal proposal = Finish(draft, days_, std::ssize(reporting_));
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

  static Weighed WholeServer(const std::map<std::string, Weighed>& tools, const std::string& glob) {
    Weighed server{.weighing = {.removable_elsewhere = true}};
    Coverage& sum = server.coverage;
    std::set<v1::ToolVerdict> verdicts;
    for (const auto& [name, tool] : Covered(tools, glob)) {
      const auto& [coverage, weighing] = tool;
      verdicts.insert(weighing.verdict);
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
      for (const auto& [host, use] : coverage.by_host) sum.by_host[host].AddSibling(use);
    }
    server.weighing.verdict = VerdictOfServer(verdicts, sum.all.calls > 0);
    server.weighing.reason = sum.all.calls > 0 ? DescribeCalls(sum.by_host)
                                               : DescribeOffers(sum.by_host) + ", never called";
    return server;
  }

  // A glob stands in for a server's tools only if it would do to each what is advised, or no harm.
  static v1::ToolVerdict VerdictOfServer(std::set<v1::ToolVerdict> verdicts, bool called) {
    if (verdicts.size() > 1) verdicts.erase(v1::TOOL_VERDICT_SMALL);
    if (verdicts.contains(v1::TOOL_VERDICT_DEFER)) verdicts.erase(v1::TOOL_VERDICT_DEFERRED);
    if (verdicts.size() == 1) return *verdicts.begin();
    if (called) return v1::TOOL_VERDICT_USED;
    return verdicts.contains(v1::TOOL_VERDICT_THIN) ? v1::TOOL_VERDICT_THIN : v1::TOOL_VERDICT_KEPT;
  }

  v1::ToolAdvice RowOf(const std::string& name, const Weighed& tool) const {
    v1::ToolAdvice row = Measure(name, tool.coverage);
    SetVerdict(tool.weighing.verdict, tool.weighing.reason, row);
    row.set_saving_micros(Monthly(tool.weighing.saving_micros));
    row.set_equivalent_saving_micros(Monthly(tool.weighing.equivalent_saving_micros));
    if (tool.weighing.removable_elsewhere && row.calls() > 0) LookElsewhere(tool.coverage, row);
    return row;
  }

  void AddRows(v1::ListToolsResponse& answer) const {
    std::map<std::string, Weighed> merged;
    for (const Audience& audience : audiences_) {
      for (const auto& [name, tool] : audience.tools) {
        if (audiences_.size() > 1 && !merged.contains(name)) merged[name] = Merged(name);
      }
    }
    const auto& tools = audiences_.size() > 1 ? merged : audiences_.front().tools;
    std::set<std::string> globs;
    for (const auto& [name, tool] : tools) {
      v1::ToolAdvice& row = *answer.add_tools() = RowOf(name, tool);
      row.set_server(ServerOf(name, tool.coverage));
      if (!row.server().empty()) globs.insert(row.server());
    }
    for (const std::string& glob : globs) {
      v1::ToolAdvice& row = *answer.add_servers() = RowOf(glob, WholeServer(tools, glob));
      row.set_tool_count(std::ranges::distance(Covered(tools, glob)));
    }
    Rank(*answer.mutable_tools());
    Rank(*answer.mutable_servers());
  }

  // The glob of the tool's server if the same is advised for all of it, and else its name.
  static std::string EntryFor(const std::string& name, const Weighed& tool,
                              const Audience& audience) {
    const std::string glob = ServerOf(name, tool.coverage);
    if (glob.empty()) return name;
    std::set<v1::ToolVerdict> verdicts;
    for (const auto& [other, each] : Covered(audience.tools, glob)) {
      verdicts.insert(each.weighing.verdict);
    }
    return VerdictOfServer(verdicts, false) == tool.weighing.verdict ? glob : name;
  }

  // The draft for a list that is no audience's own.
  Draft& OtherDraft(const std::string& list) {
    for (Audience& audience : audiences_) {
      if (audience.draft.list.name() == list) return audience.draft;
    }
    if (!others_.contains(list)) others_[list] = DraftOf(question_, list, "");
    return others_[list];
  }

  void DraftTool(const std::string& name, Audience& audience) {
    const auto found = audience.tools.find(name);
    if (found == audience.tools.end()) return;
    const auto& [coverage, weighing] = found->second;
    const bool back = weighing.verdict == v1::TOOL_VERDICT_BRING_BACK;
    for (const std::string& list : coverage.deferred_by) {
      Draft& draft = OtherDraft(list);
      (back ? draft.bring_back : draft.stay_deferred).push_back(coverage.id);
    }
    const bool remove = weighing.verdict == v1::TOOL_VERDICT_REMOVE;
    if (!remove && weighing.verdict != v1::TOOL_VERDICT_DEFER) return;
    std::vector<std::string>& entries = remove ? audience.draft.remove : audience.draft.defer;
    const std::string entry = EntryFor(name, found->second, audience);
    if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
    v1::Proposal& sums = audience.draft.proposal;
    sums.set_monthly_micros(sums.monthly_micros() + Monthly(weighing.saving_micros));
    sums.set_equivalent_monthly_micros(sums.equivalent_monthly_micros() +
                                       Monthly(weighing.equivalent_saving_micros));
  }

  void DraftSchemas(Audience& audience) {
    int64_t tokens = 0;
    int64_t count = 0;
    double micros = 0;
    for (const auto& [name, tool] : audience.tools) {
      const auto& [coverage, weighing] = tool;
      if (!coverage.is_uncompacted || coverage.schema_tokens <= 0 || coverage.tokens <= 0 ||
          coverage.all.conversations < question_.min_conversations ||
          rules::LoadsTools(coverage.id) || weighing.verdict == v1::TOOL_VERDICT_REMOVE) {
        continue;
      }
      tokens += coverage.schema_tokens;
      ++count;
      // A deferred tool's saving is counted once, as deferral's.
      if (weighing.verdict == v1::TOOL_VERDICT_DEFER) continue;
      micros += static_cast<double>(coverage.uncompacted_micros) *
                static_cast<double>(std::min(coverage.schema_tokens, coverage.tokens)) /
                static_cast<double>(coverage.tokens);
    }
    if (count == 0 || refusals_->Of("compact.schemas", audience.clients)) return;
    audience.draft.schemas = true;
    audience.draft.proposal.set_schemas_monthly_micros(Monthly(std::llround(micros)));
    audience.draft.proposal.add_reasons(fmt::format(
        "compact.schemas: {} of {} say nothing", Counted(tokens, "token"), Counted(count, "tool")));
  }

  bool HasSwitch(const std::string& client, std::string_view word) const {
    return std::ranges::any_of(question_.planned, [&](const v1::ToolList& list) {
      return !rules::IsObserved(list) && rules::HasCacheSwitch(list, word) &&
             rules::Applies(list, {.client = client}) &&
             (list.hosts().empty() || list.hosts() == question_.hosts);
    });
  }

  // Unless a list was named, the switches get one of their own, so that a gate judges them alone.
  void DraftCache(Audience& audience) {
    for (const std::string& client : audience.clients) {
      for (const CacheAdvice& advice :
           AdviseOnCache(client, evidence_.spend[client], question_.min_conversations)) {
        if (HasSwitch(client, advice.word) || refusals_->Of("cache", {client}, advice.word))
          continue;
        Draft* draft = &audience.draft;
        if (question_.list.empty()) {
          Draft own = DraftOfOwnList(question_, "cache-" + client, question_.hosts, client);
          const std::string name = own.list.name();
          draft = &others_.try_emplace(name, std::move(own)).first->second;
        }
        draft->cache.emplace(advice.word);
        draft->proposal.set_cache_monthly_micros(draft->proposal.cache_monthly_micros() +
                                                 Monthly(advice.saving_micros));
        draft->proposal.add_reasons(advice.reason);
      }
    }
  }

  void AddProposals(v1::ListToolsResponse& answer) const {
    std::vector<std::string> commands;
    const auto add = [&](const Draft& draft) {
      if (draft.empty()) return;
      const v1::Proposal& proposal = *answer.add_proposals() =
          Finish(draft, days_, std::ssize(reporting_));
      commands.push_back(proposal.command());
      answer.set_monthly_micros(answer.monthly_micros() + proposal.monthly_micros());
      answer.set_equivalent_monthly_micros(answer.equivalent_monthly_micros() +
                                           proposal.equivalent_monthly_micros());
      for (const auto& [entries, all] : {std::pair(&draft.remove, answer.mutable_remove()),
                                         std::pair(&draft.defer, answer.mutable_defer())}) {
        for (const std::string& entry : *entries) {
          if (std::ranges::count(*all, entry) == 0) *all->Add() = entry;
        }
      }
    };
    for (const Audience& audience : audiences_) add(audience.draft);
    for (const auto& [name, draft] : others_) add(draft);
    answer.set_command(Join(commands, " && "));
  }

  Evidence evidence_;
  const Question& question_;
  int64_t days_ = 1;
  std::set<std::string> clients_;
  std::set<int64_t> reporting_;
  std::set<std::string> called_;
  std::optional<Refusals> refusals_;
  std::vector<Audience> audiences_;
  // By list.
  std::map<std::string, Draft> others_;
};

}  // namespace

v1::ListToolsResponse Advise(Evidence evidence, const Question& question) {
  return Advisor(std::move(evidence), question).Answer();
}

}  // namespace secateur::tools
