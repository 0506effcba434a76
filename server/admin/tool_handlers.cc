#include "common/base/text.h"
#include "common/rules/list_patch.h"
#include "server/admin/handlers.h"
#include "server/lists/tool_report.h"
#include "server/lists/write.h"
#include "server/rollout/autopilot.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::server {
namespace {

// An empty list, for autopilot to fill.
absl::Status MakeList(Call& call, const v1::SetAutopilotRequest& request) {
  ASSIGN_OR_RETURN(const auto rollouts, UnfinishedRollouts(call.db, request.list()));
  v1::ListPatch patch;
  patch.set_name(request.list());
  patch.set_hosts(request.hosts());
  v1::ListChange change;
  ASSIGN_OR_RETURN(*change.mutable_after(), rules::Patched(v1::ToolList(), patch));
  if (!rollouts.empty()) {
    return absl::FailedPreconditionError(fmt::format(
        "list {} is still being rolled out; turn autopilot on when that is done", request.list()));
  }
  const rules::Change made{change.before(), change.after()};
  RETURN_IF_ERROR(CheckSize(call, {&made, 1}));
  for (std::string& line : rules::DifferenceLines(made.before, made.after)) {
    change.add_lines(std::move(line));
  }
  return Commit(call, change, {.action = "list.set", .note = "autopilot on"});
}

absl::StatusOr<v1::SetAutopilotResponse> SetAutopilot(Call& call,
                                                      const v1::SetAutopilotRequest& request) {
  v1::SetAutopilotResponse response;
  if (!request.has_settings()) {
    ASSIGN_OR_RETURN(const int64_t cancelled, rollout::TurnOff(call, request.list()));
    response.set_cancelled_rollout(cancelled);
    return response;
  }
  ASSIGN_OR_RETURN(const auto list, ListInForce(call.db, request.list()));
  if (!list) {
    RETURN_IF_ERROR(MakeList(call, request));
    response.set_made_list(true);
  } else if (!request.hosts().empty() && Trim(request.hosts()) != list->list().hosts()) {
    return Invalid(
        R"(list {0} is for the hosts "{1}"; `secateur lists set {0} --hosts` changes that)",
        request.list(), list->list().hosts());
  }
  ASSIGN_OR_RETURN(*response.mutable_autopilot(),
                   rollout::TurnOn(call, request.list(), request.settings(), /*declared=*/false));
  return response;
}

absl::StatusOr<v1::ListAutopilotsResponse> ListAutopilots(
    Call& call, const v1::ListAutopilotsRequest& request) {
  ASSIGN_OR_RETURN(std::vector<v1::Autopilot> all, Autopilots(call.db));
  v1::ListAutopilotsResponse response;
  for (v1::Autopilot& autopilot : all) {
    if (!request.list().empty() && request.list() != autopilot.list()) continue;
    *response.add_autopilots() = std::move(autopilot);
  }
  return response;
}

}  // namespace

void AddToolHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, [](Call& call, const v1::ListToolsRequest& request) {
    return ReportOnTools(call, request);
  });
  api.Reads(v1::ROLE_VIEWER, ListAutopilots);
  api.Writes(v1::ROLE_OPERATOR, SetAutopilot);
}

}  // namespace secateur::server
