#include "agent/edit/prune.h"

#include "agent/edit/edit.h"
#include "common/rules/judge.h"

namespace secateur::agent {

Pruned Prune(std::string_view text, const Dialect* dialect, const v1::ListSet& lists) {
  const ParsedBody body(text, dialect);
  const Request& request = body.request();
  Pruned pruned{
      .body = std::string(text), .dialect = body.dialect().name, .fail_open = body.Flaw()};
  if (pruned.fail_open.empty() && request.unknown_choice) pruned.fail_open = kUnknownChoice;
  if (!pruned.fail_open.empty()) return pruned;

  const Plan plan = Decide(request, *Freeze(lists), RequiredBy(request));
  Edited edited = Edit(body, plan);
  pruned.fail_open = edited.failure;
  if (!pruned.fail_open.empty()) return pruned;
  if (!edited.pieces.empty()) pruned.body = edited.edits.Apply();

  const rules::Judge judge(lists.lists(), {});
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const rules::ToolId& id = pruned.offered.emplace_back(request.tools[i].name.Id());
    const std::string& full = id.full();
    const rules::Verdict verdict = judge.Of(id);
    if (plan.actions[i] == Action::kRemove) {
      pruned.removed.push_back(full);
    } else if (plan.actions[i] == Action::kCompact) {
      pruned.compacted.push_back(full);
    } else if (verdict.action == rules::Action::kRemove ||
               verdict.reason == rules::Reason::kLoadsTools) {
      pruned.stayed.push_back(full);
    }
  }
  return pruned;
}

}  // namespace secateur::agent
