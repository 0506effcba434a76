#include "server/advice/draft.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/base/shell.h"
#include "common/base/text.h"
#include "common/rules/list_patch.h"
#include "common/rules/lists.h"

namespace secateur::tools {
namespace {

// A glob that covers a tool to bring back becomes the other tools that it is known to cover.
std::vector<std::string> DeferWithout(const Draft& draft) {
  std::vector<std::string> entries;
  for (const std::string& entry : draft.list.defer()) {
    if (!rules::MatchesAny(entry, draft.bring_back)) {
      entries.push_back(entry);
      continue;
    }
    for (const rules::ToolId& tool : draft.stay_deferred) {
      if (rules::Matches(entry, tool)) entries.push_back(tool.full());
    }
  }
  return entries;
}

v1::ListPatch PatchOf(const Draft& draft) {
  const v1::ToolList& list = draft.list;
  v1::ListPatch patch;
  patch.set_name(list.name());
  if (draft.is_new && !list.hosts().empty()) patch.set_hosts(list.hosts());
  if (draft.is_new && !list.clients().empty())
    *patch.mutable_clients()->mutable_names() = list.clients();
  if (rules::IsObserved(list)) patch.set_mode(v1::MODE_ENFORCE);
  patch.mutable_also_remove()->Assign(draft.remove.begin(), draft.remove.end());
  patch.mutable_also_defer()->Assign(draft.defer.begin(), draft.defer.end());
  if (!draft.bring_back.empty())
    rules::Replace(patch, rules::FieldNamed("defer"), DeferWithout(draft));
  if (draft.schemas) patch.mutable_compact_schemas()->add_names("*");
  if (!draft.cache.empty()) {
    std::set<std::string> words = draft.cache;
    words.insert(list.cache().begin(), list.cache().end());
    patch.mutable_cache()->mutable_names()->Assign(words.begin(), words.end());
  }
  return patch;
}

v1::RolloutPlan PlanOf(const Draft& draft, int64_t days, int64_t hosts) {
  v1::RolloutPlan plan;
  // Less than a week of evidence may have missed a weekly job. A deferred tool loses nothing by
  // that, and observing it shows nothing.
  if (!draft.remove.empty() && days <= 7) {
    plan.add_steps("observe:7d");
  } else if (!draft.remove.empty() || !draft.cache.empty()) {
    plan.add_steps("observe:24h");
  }
  if (hosts > 1) {
    plan.add_steps("5%:4h");
    plan.add_steps("25%:24h");
  }
  plan.add_steps("100%");
  return plan;
}

std::string CommandOf(const v1::StartRolloutRequest& request) {
  const v1::ListPatch& patch = request.patch();
  std::string command = "secateur rollout start " + ShellWord(patch.name());
  if (patch.has_hosts()) command += " --hosts " + ShellWord(patch.hosts());
  if (patch.mode() == v1::MODE_ENFORCE) command += " --mode enforce";
  for (const rules::ListField& field : rules::ListFields()) {
    if (const auto entries = rules::Replacement(patch, field)) {
      command += fmt::format(" {} {}", field.Flag(), ShellWord(Join(*entries, ",")));
    }
    if (const auto entries = rules::Additions(patch, field); !entries.empty()) {
      command += fmt::format(" {} {}", field.Flag("also-"), ShellWord(Join(entries, ",")));
    }
  }
  const auto& steps = request.plan().steps();
  return command + " --steps " + Join(std::vector(steps.begin(), steps.end()), ",");
}

}  // namespace

Draft DraftOf(const Question& question, const std::string& name, const std::string& hosts,
              const std::string& client) {
  Draft draft;
  const auto existing = std::ranges::find(question.planned, name, &v1::ToolList::name);
  draft.is_new = existing == question.planned.end();
  if (draft.is_new) {
    draft.list.set_name(name);
    draft.list.set_hosts(hosts);
    if (!client.empty()) draft.list.add_clients(client);
  } else {
    draft.list = *existing;
  }
  if (draft.list.clients_size() == 1) draft.proposal.set_client(draft.list.clients(0));
  return draft;
}

Draft DraftOfOwnList(const Question& question, const std::string& name, const std::string& hosts,
                     const std::string& client) {
  for (int number = 1;; ++number) {
    Draft draft =
        DraftOf(question, number == 1 ? name : fmt::format("{}-{}", name, number), hosts, client);
    if (draft.list.hosts() == hosts && draft.list.paths().empty() &&
        draft.list.clients_size() <= 1 && draft.proposal.client() == client) {
      return draft;
    }
  }
}

v1::Proposal Finish(const Draft& draft, int64_t days, int64_t hosts) {
  v1::Proposal proposal = draft.proposal;
  *proposal.mutable_request()->mutable_patch() = PatchOf(draft);
  *proposal.mutable_request()->mutable_plan() = PlanOf(draft, days, hosts);
  proposal.set_command(CommandOf(proposal.request()));
  return proposal;
}

}  // namespace secateur::tools
