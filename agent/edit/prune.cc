#include "agent/edit/prune.h"

#include "agent/dialect/models.h"
#include "agent/edit/edit.h"
#include "common/rules/judge.h"

namespace secateur::agent {

Pruned Prune(std::string_view text, const Dialect* dialect, const v1::ListSet& lists,
             std::string_view model_in_path, std::string_view host) {
  const ParsedBody body(text, dialect);
  const Request& request = body.request();
  Pruned pruned{
      .body = std::string(text), .dialect = body.dialect().name, .fail_open = body.Flaw()};
  if (pruned.fail_open == FailOpen::kNone && request.unknown_choice) {
    pruned.fail_open = FailOpen::kUnknownToolChoice;
  }
  if (pruned.fail_open != FailOpen::kNone) return pruned;

  const std::string model =
      model_in_path.empty() ? request.model.String() : std::string(model_in_path);
  const Loading loading =
      SafeLoading(body.dialect(), {.model = model, .host = host, .defers = true});
  EditSpec spec = NewSpec(Freeze(lists), FindLoader(request, loading), loading, request);
  const std::vector<Load> loads =
      ReadLoads(request, body.dialect(), spec.loader, spec.loading, nullptr);
  spec.AddLoads(loads);
  spec.AddNeeds(request, body.dialect(), /*bound=*/false);
  const Plan plan = Decide(request, body.dialect(), spec);
  Edited edited = Edit(body, plan, loads);
  pruned.fail_open = edited.failure;
  if (pruned.fail_open != FailOpen::kNone) return pruned;
  if (!edited.pieces.empty()) pruned.body = edited.edits.Apply();
  pruned.could_not_defer = plan.could_defer;

  std::vector<rules::Action> done(request.tools.size(), rules::Action::kKeep);
  if (plan.cut != nullptr) {
    for (const CutTool& tool : plan.cut->tools) done[tool.index] = tool.action;
  }
  const rules::Judge judge(lists.lists(), {});
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const rules::ToolId& id = pruned.offered.emplace_back(request.tools[i].name.Id());
    const rules::Verdict verdict = judge.Of(id);
    if (done[i] == rules::Action::kRemove) {
      pruned.removed.push_back(id.full());
    } else if (done[i] == rules::Action::kDefer) {
      pruned.deferred.push_back(id.full());
    } else if (done[i] == rules::Action::kCompact) {
      pruned.compacted.push_back(id.full());
    } else if (verdict.action == rules::Action::kRemove ||
               verdict.reason == rules::Reason::kLoadsTools) {
      pruned.stayed.push_back(id.full());
    }
  }
  return pruned;
}

}  // namespace secateur::agent
