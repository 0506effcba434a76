#include "server/advice/proposals.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/lists.h"
#include "common/rules/protected_tools.h"
#include "server/advice/cache_advice.h"
#include "server/advice/shared_cache.h"

namespace secateur::tools {
namespace {

class Proposer {
 public:
  Proposer(std::span<Audience> audiences, const Evidence& evidence, const Question& question,
           const Refusals& refusals, Basis basis)
      : audiences_(audiences),
        evidence_(evidence),
        question_(question),
        refusals_(refusals),
        basis_(basis) {}

  void Propose(v1::ListToolsResponse& answer) {
    for (Audience& audience : audiences_) {
      for (const v1::ToolAdvice& row : answer.tools()) DraftTool(row.name(), audience);
      audience.draft.proposal.set_shared_cache_micros(basis_.Monthly(audience.shared_cache_micros));
      DraftSchemas(audience);
      answer.mutable_notes()->Add(audience.notes.begin(), audience.notes.end());
      if (!question_.for_autopilot) DraftCache(audience);
    }
    Write(answer);
  }

 private:
  // The glob of the tool's server if the same is advised for all of it, and else its name.
  static std::string EntryFor(const std::string& name, const Weighed& tool,
                              const Audience& audience) {
    const std::string glob = ServerOf(name, tool.coverage);
    const bool whole =
        !glob.empty() && VerdictOfServer(Covered(audience.tools, glob)) == tool.weighing.verdict;
    return whole ? glob : name;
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
    sums.set_monthly_micros(sums.monthly_micros() + basis_.Monthly(weighing.saving_micros));
    sums.set_equivalent_monthly_micros(sums.equivalent_monthly_micros() +
                                       basis_.Monthly(weighing.equivalent_saving_micros));
  }

  void DraftSchemas(Audience& audience) {
    int64_t tokens = 0;
    int64_t count = 0;
    double micros = 0;
    // All with such tokens would be rewritten, also those that are too rare to count here.
    const auto edit_of = [](const Weighed& tool, size_t) {
      if (IsLeftOut(tool)) return Edit::kLeftOut;
      return tool.coverage.schema_tokens > 0 ? Edit::kRewritten : Edit::kNone;
    };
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
    if (count == 0 || refusals_.Of("compact.schemas", audience.clients)) return;
    const int64_t loss = std::max<int64_t>(
        SharedCacheLossOf(audience.tools, edit_of) - audience.shared_cache_micros, 0);
    if (!Outweighs(std::llround(micros), loss)) {
      if (audience.notes.empty()) {
        audience.notes.emplace_back(
            "compact.schemas is not advised: it would lose a prompt cache that others keep warm, "
            "which is worth more.");
      }
      return;
    }
    audience.draft.schemas = true;
    audience.draft.proposal.set_shared_cache_micros(
        basis_.Monthly(audience.shared_cache_micros + loss));
    audience.draft.proposal.set_schemas_monthly_micros(
        basis_.Monthly(static_cast<int64_t>(std::llround(micros)) - loss));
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
      const auto spend = evidence_.spend.find(client);
      if (spend == evidence_.spend.end()) continue;
      for (const CacheAdvice& advice :
           AdviseOnCache(client, spend->second, question_.min_conversations)) {
        if (HasSwitch(client, advice.word) || refusals_.Of("cache", {client}, advice.word))
          continue;
        Draft* draft = &audience.draft;
        if (question_.list.empty()) {
          Draft own = DraftOfOwnList(question_, "cache-" + client, question_.hosts, client);
          const std::string name = own.list.name();
          draft = &others_.try_emplace(name, std::move(own)).first->second;
        }
        draft->cache.emplace(advice.word);
        draft->proposal.set_cache_monthly_micros(draft->proposal.cache_monthly_micros() +
                                                 basis_.Monthly(advice.saving_micros));
        draft->proposal.add_reasons(advice.reason);
      }
    }
  }

  void Write(v1::ListToolsResponse& answer) const {
    std::vector<std::string> commands;
    const auto add = [&](const Draft& draft) {
      if (draft.empty() || !std::ranges::all_of(draft.list.clients(), IsNameable)) return;
      const v1::Proposal& proposal = *answer.add_proposals() =
          Finish(draft, basis_.days, basis_.hosts);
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

  const std::span<Audience> audiences_;
  const Evidence& evidence_;
  const Question& question_;
  const Refusals& refusals_;
  const Basis basis_;
  // By list.
  std::map<std::string, Draft> others_;
};

}  // namespace

void AddProposals(std::span<Audience> audiences, const Evidence& evidence, const Question& question,
                  const Refusals& refusals, Basis basis, v1::ListToolsResponse& answer) {
  Proposer(audiences, evidence, question, refusals, basis).Propose(answer);
}

}  // namespace secateur::tools
