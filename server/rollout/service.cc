#include "server/rollout/service.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "common/base/text.h"
#include "server/rollout/edits.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/status.h"
#include "server/rollout/store.h"
#include "server/rollout/transitions.h"
#include "server/store/settings.h"

namespace secateur::rollout {
namespace {

using server::Call;

constexpr int kDefaultFinished = 10;
constexpr int kMaxFinished = 100;

absl::Status Refuse(const v1::Rollout& rollout, std::string_view why) {
  return absl::FailedPreconditionError(
      fmt::format("rollout {} of list {} {}", rollout.id(), rollout.list(), why));
}

absl::StatusOr<v1::Rollout> Find(Call& call, const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> unfinished, Unfinished(call.db, name));
  if (std::ranges::any_of(unfinished,
                          [&](const auto& each) { return each.list() != unfinished[0].list(); })) {
    return Invalid("several lists have a rollout; name one, as `secateur rollout status` shows it");
  }
  if (!unfinished.empty()) return unfinished.front();
  if (name.empty()) return absl::NotFoundError("no rollout is under way");
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> finished, Finished(call.db, name, 1));
  if (!finished.empty()) return finished.front();
  if (int64_t id = 0; absl::SimpleAtoi(name, &id)) {
    ASSIGN_OR_RETURN(const std::optional<v1::Rollout> rollout, FindRollout(call.db, id));
    if (rollout) return *rollout;
  }
  return absl::NotFoundError(
      fmt::format(R"("{}" names no rollout and no list with one; see `secateur rollout status`)",
                  Printable(name)));
}

absl::Status Retry(Call& call, v1::Rollout& rollout) {
  v1::RolloutPlan plan = rollout.plan();
  plan.clear_at();
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> ahead, Unfinished(call.db, rollout.list()));
  ASSIGN_OR_RETURN(v1::Rollout again, Propose(call, rollout.patch(), plan, ahead));
  again.set_declared(rollout.declared());
  // Whoever cancelled it by mistake still wants it no sooner than it was planned.
  *again.mutable_plan() = rollout.plan();
  if (rollout.start_time().seconds() > again.start_time().seconds()) {
    *again.mutable_start_time() = rollout.start_time();
  }
  rollout = std::move(again);
  return Start(call, rollout);
}

absl::Status Promote(Call& call, v1::Rollout& rollout) {
  if (rollout.state() == v1::ROLLOUT_STATE_QUEUED) {
    return Refuse(rollout, "is queued; promote or cancel the one before it");
  }
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  ASSIGN_OR_RETURN(const v1::GateFigures figures,
                   GatherFigures(call, rollout, schedule, absl::InfinitePast()));
  const Decision decision = Decide(rollout, schedule, call.now, figures);
  if (decision.action == Decision::Action::kRollBack) {
    return Refuse(rollout, "fails its gate: " + decision.reason);
  }
  RETURN_IF_ERROR(Resume(call, rollout));
  RETURN_IF_ERROR(call.Audit("rollout.promote", rollout.list(),
                             fmt::format("rollout {} was promoted", rollout.id())));
  return TakeStep(call, rollout, schedule);
}

absl::Status Steer(Call& call, v1::Rollout& rollout, v1::RolloutAction action) {
  ASSIGN_OR_RETURN(const server::Settings settings, server::GetSettings(call.db));
  if (settings.halt != v1::HALT_UNSPECIFIED &&
      (action == v1::ROLLOUT_ACTION_RESUME || action == v1::ROLLOUT_ACTION_PROMOTE)) {
    return Refuse(rollout, "waits while the fleet is halted; run `secateur halt --undo` first");
  }
  if (rollout.state() == v1::ROLLOUT_STATE_DONE) {
    return Refuse(rollout, "is done; `secateur lists rollback` takes its change back");
  }
  if (IsFinished(rollout)) {
    if (action == v1::ROLLOUT_ACTION_RESUME) return Retry(call, rollout);
    return Refuse(rollout, "has been taken back; `secateur rollout resume` starts it again");
  }
  switch (action) {
    case v1::ROLLOUT_ACTION_PAUSE:
      return Pause(call, rollout, call.actor + " paused it");
    case v1::ROLLOUT_ACTION_RESUME:
      return Resume(call, rollout);
    case v1::ROLLOUT_ACTION_PROMOTE:
      return Promote(call, rollout);
    case v1::ROLLOUT_ACTION_CANCEL:
      return Stop(call, rollout, v1::ROLLOUT_STATE_CANCELLED, call.actor + " cancelled it");
    default:
      return Invalid("action: choose pause, resume, promote or cancel");
  }
}

// At 10,000 hosts their names would be most of the answer.
absl::StatusOr<v1::RolloutStatus> BriefStatusOf(Call& call, const v1::Rollout& rollout,
                                                absl::Time server_start) {
  ASSIGN_OR_RETURN(v1::RolloutStatus status, StatusOf(call, rollout, server_start));
  for (v1::RolloutStep& step : *status.mutable_steps()) step.clear_hosts();
  return status;
}

absl::StatusOr<v1::StartRolloutResponse> StartRollout(Call& call,
                                                      const v1::StartRolloutRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> ahead,
                   Unfinished(call.db, request.patch().name()));
  ASSIGN_OR_RETURN(v1::Rollout rollout, Propose(call, request.patch(), request.plan(), ahead));
  if (!request.force()) RETURN_IF_ERROR(GuardTools(call, rollout));
  if (!request.dry_run()) RETURN_IF_ERROR(Start(call, rollout));
  v1::StartRolloutResponse response;
  ASSIGN_OR_RETURN(*response.mutable_status(), StatusOf(call, rollout, absl::InfinitePast()));
  return response;
}

absl::StatusOr<v1::ListRolloutsResponse> ListRollouts(Call& call,
                                                      const v1::ListRolloutsRequest& request,
                                                      absl::Time server_start) {
  const int limit =
      request.finished() <= 0 ? kDefaultFinished : std::min(request.finished(), kMaxFinished);
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, Unfinished(call.db, request.list()));
  ASSIGN_OR_RETURN(const auto finished, Finished(call.db, request.list(), limit));
  rollouts.insert(rollouts.end(), finished.begin(), finished.end());
  if (rollouts.empty() && !request.list().empty()) {
    ASSIGN_OR_RETURN(rollouts.emplace_back(), Find(call, request.list()));
  }
  v1::ListRolloutsResponse response;
  for (const v1::Rollout& rollout : rollouts) {
    ASSIGN_OR_RETURN(*response.add_rollouts(), BriefStatusOf(call, rollout, server_start));
  }
  return response;
}

absl::StatusOr<v1::SteerRolloutResponse> SteerRollout(Call& call,
                                                      const v1::SteerRolloutRequest& request,
                                                      absl::Time server_start) {
  ASSIGN_OR_RETURN(v1::Rollout rollout, Find(call, request.rollout()));
  RETURN_IF_ERROR(Steer(call, rollout, request.action()));
  v1::SteerRolloutResponse response;
  ASSIGN_OR_RETURN(*response.mutable_status(), BriefStatusOf(call, rollout, server_start));
  return response;
}

}  // namespace

void Install(server::Api& api, server::FleetPolicy& fleet, absl::Time server_start) {
  api.Writes(v1::ROLE_OPERATOR, StartRollout);
  api.Reads(v1::ROLE_VIEWER, [=](Call& call, const v1::ListRolloutsRequest& request) {
    return ListRollouts(call, request, server_start);
  });
  api.Writes(v1::ROLE_OPERATOR, [=](Call& call, const v1::SteerRolloutRequest& request) {
    return SteerRollout(call, request, server_start);
  });
  fleet.staged = LoadStaged;
  fleet.edit_guards.emplace_back(GuardEdit);
  fleet.take_over = TakeOver;
  fleet.on_halt = [](Call& call, v1::Halt halt) {
    return halt == v1::HALT_UNSPECIFIED ? absl::OkStatus() : PauseForHalt(call);
  };
}

}  // namespace secateur::rollout
