#include <algorithm>

#include <absl/strings/numbers.h>

#include "common/base/text.h"
#include "server/admin/handlers.h"
#include "server/lists/review.h"
#include "server/lists/write.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/status.h"
#include "server/rollout/transitions.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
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
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> unfinished,
                   server::UnfinishedRollouts(call.db, name));
  if (std::ranges::any_of(unfinished,
                          [&](const auto& each) { return each.list() != unfinished[0].list(); })) {
    return Invalid("several lists have a rollout; name one, as `secateur rollout status` shows it");
  }
  if (!unfinished.empty()) return unfinished.front();
  if (name.empty()) return absl::NotFoundError("no rollout is under way");
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> finished,
                   server::FinishedRollouts(call.db, name, 1));
  if (!finished.empty()) return finished.front();
  if (int64_t id = 0; absl::SimpleAtoi(name, &id)) {
    ASSIGN_OR_RETURN(const std::optional<v1::Rollout> rollout, server::FindRollout(call.db, id));
    if (rollout) return *rollout;
  }
  return absl::NotFoundError(
      fmt::format(R"("{}" names no rollout and no list with one; see `secateur rollout status`)",
                  Printable(name)));
}

absl::StatusOr<v1::Rollout> Find(Call& call, const v1::SteerRolloutRequest& request) {
  if (request.id() == 0) return Find(call, request.rollout());
  ASSIGN_OR_RETURN(std::optional<v1::Rollout> rollout, server::FindRollout(call.db, request.id()));
  if (rollout && (request.rollout().empty() || request.rollout() == rollout->list())) {
    return *std::move(rollout);
  }
  return absl::NotFoundError(
      fmt::format("there is no rollout {}{}; see `secateur rollout status`", request.id(),
                  rollout ? " of list " + Printable(request.rollout()) : ""));
}

absl::Status CheckGuard(Call& call, v1::Rollout& rollout, bool force) {
  ASSIGN_OR_RETURN(const v1::Review review, Guard(call, rollout));
  return PassGuard(rollout, review, force);
}

absl::Status CheckSize(Call& call, const v1::Rollout& rollout) {
  const rules::Change change{rollout.before(), rollout.after()};
  return server::CheckSize(call, {}, {&change, 1});
}

absl::Status Retry(Call& call, v1::Rollout& rollout, bool force) {
  v1::RolloutPlan plan = rollout.plan();
  plan.clear_at();
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> ahead, RolloutsAhead(call, rollout.list()));
  ASSIGN_OR_RETURN(v1::Rollout again, Propose(call, rollout.patch(), plan, ahead));
  again.set_declared(rollout.declared());
  *again.mutable_forced_tools() = rollout.forced_tools();
  RETURN_IF_ERROR(CheckSize(call, again));
  RETURN_IF_ERROR(CheckGuard(call, again, force));
  // Whoever cancelled it by mistake still wants it no sooner than it was planned.
  *again.mutable_plan() = rollout.plan();
  if (rollout.start_time().seconds() > again.start_time().seconds()) {
    *again.mutable_start_time() = rollout.start_time();
  }
  rollout = std::move(again);
  return Start(call, rollout);
}

// What a promotion needs to know. It is read outside the write lock.
struct Prospect {
  Decision decision;
  v1::Review review;
  std::vector<Member> members;
};

absl::StatusOr<Prospect> ProspectOf(Call& call, const v1::Rollout& rollout) {
  Prospect prospect;
  if (IsFinished(rollout)) return prospect;
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  ASSIGN_OR_RETURN(const v1::GateFigures figures,
                   GatherFigures(call, rollout, schedule, absl::InfinitePast()));
  prospect.decision = Decide(rollout, schedule, call.now, figures);
  ASSIGN_OR_RETURN(prospect.review, Guard(call, rollout));
  ASSIGN_OR_RETURN(prospect.members, MembersOf(call, rollout));
  return prospect;
}

absl::Status Promote(Call& call, v1::Rollout& rollout, const Prospect& prospect, bool force) {
  if (rollout.state() == v1::ROLLOUT_STATE_QUEUED) {
    return Refuse(rollout, "is queued; promote or cancel the one before it");
  }
  if (prospect.decision.action == Decision::Action::kRollBack) {
    return Refuse(rollout, "fails its gate: " + prospect.decision.reason);
  }
  RETURN_IF_ERROR(PassGuard(rollout, prospect.review, force));
  RETURN_IF_ERROR(Resume(call, rollout));
  RETURN_IF_ERROR(call.Audit("rollout.promote", rollout.list(),
                             fmt::format("rollout {} was promoted", rollout.id())));
  return TakeStep(call, rollout, prospect.members);
}

absl::Status Steer(Call& call, v1::Rollout& rollout, const Prospect& prospect,
                   v1::RolloutAction action, bool force) {
  ASSIGN_OR_RETURN(const server::Settings settings, server::GetSettings(call.db));
  if (settings.halt != v1::HALT_UNSPECIFIED &&
      (action == v1::ROLLOUT_ACTION_RESUME || action == v1::ROLLOUT_ACTION_PROMOTE)) {
    return Refuse(rollout, "waits while the fleet is halted; run `secateur halt --undo` first");
  }
  if (rollout.state() == v1::ROLLOUT_STATE_DONE) {
    return Refuse(rollout, "is done; `secateur lists rollback` undoes its change");
  }
  if (IsFinished(rollout)) {
    if (action == v1::ROLLOUT_ACTION_RESUME) return Retry(call, rollout, force);
    return Refuse(rollout,
                  "was rolled back or cancelled; `secateur rollout resume` starts it again");
  }
  switch (action) {
    case v1::ROLLOUT_ACTION_PAUSE:
      return Pause(call, rollout, call.actor + " paused it");
    case v1::ROLLOUT_ACTION_RESUME:
      if (!rollout.paused()) return absl::OkStatus();
      RETURN_IF_ERROR(CheckGuard(call, rollout, force));
      return Resume(call, rollout);
    case v1::ROLLOUT_ACTION_PROMOTE:
      return Promote(call, rollout, prospect, force);
    case v1::ROLLOUT_ACTION_CANCEL:
      return Stop(call, rollout, v1::ROLLOUT_STATE_CANCELLED, call.actor + " cancelled it");
    default:
      return Invalid("action: choose pause, resume, promote or cancel");
  }
}

// At 10,000 hosts their names would be most of the answer.
absl::StatusOr<v1::RolloutStatus> BriefStatusOf(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(v1::RolloutStatus status, StatusOf(call, rollout, call.fleet.start_time));
  for (v1::RolloutStep& step : *status.mutable_steps()) step.clear_hosts();
  return status;
}

// A revision's number would not do: a rollout has none until its first step.
absl::StatusOr<std::string> VersionOf(Call& call, const std::string& list,
                                      const std::vector<v1::Rollout>& ahead) {
  ASSIGN_OR_RETURN(const auto in_force, server::ListInForce(call.db, list));
  std::string state = fmt::format("{} {}", list, in_force ? in_force->list().revision() : 0);
  for (const v1::Rollout& rollout : ahead) state += fmt::format(" {}", rollout.id());
  return server::VersionOf(state);
}

// Returns the rollout, which a dry run describes and does not store.
absl::StatusOr<v1::Rollout> ReviewAndStart(Call& call, const v1::StartRolloutRequest& request,
                                           v1::StartRolloutResponse& response) {
  const std::string& list = request.patch().name();
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> ahead, RolloutsAhead(call, list));
  ASSIGN_OR_RETURN(const std::string version, VersionOf(call, list, ahead));
  if (!request.expected_version().empty() && request.expected_version() != version) {
    return absl::AbortedError(
        fmt::format("list {} or its rollouts have changed since that preview; preview it again",
                    Printable(list)));
  }
  v1::RolloutPlan plan = request.plan();
  for (const std::string& step : SplitSteps(request.steps())) plan.add_steps(step);
  ASSIGN_OR_RETURN(v1::Rollout rollout, Propose(call, request.patch(), plan, ahead));
  RETURN_IF_ERROR(CheckSize(call, rollout));
  v1::Review& review = *response.mutable_review();
  ASSIGN_OR_RETURN(review, Guard(call, rollout));
  ASSIGN_OR_RETURN(const std::vector<server::Host> hosts, call.PresentHosts());
  RETURN_IF_ERROR(
      server::Reviewer(call, hosts).AddWarnings({rollout.before(), rollout.after()}, review));
  if (request.dry_run()) {
    ASSIGN_OR_RETURN(*response.mutable_status(), StatusOf(call, rollout, absl::InfinitePast()));
    response.mutable_status()->set_version(version);
    return rollout;
  }
  RETURN_IF_ERROR(PassGuard(rollout, review, request.force()));
  RETURN_IF_ERROR(Start(call, rollout));
  return rollout;
}

// After a change has been committed. The rollout may have moved on since, and a gate's sums fit it
// only as it is stored.
absl::Status Reread(Call& call, v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(std::optional<v1::Rollout> stored, server::FindRollout(call.db, rollout.id()));
  if (stored) rollout = *std::move(stored);
  return absl::OkStatus();
}

absl::StatusOr<v1::StartRolloutResponse> StartRollout(const server::Api::Transactions& transactions,
                                                      const v1::StartRolloutRequest& request) {
  v1::StartRolloutResponse response;
  v1::Rollout rollout;
  const auto& transact = request.dry_run() ? transactions.read : transactions.write;
  RETURN_IF_ERROR(transact([&](Call& call) -> absl::Status {
    ASSIGN_OR_RETURN(rollout, ReviewAndStart(call, request, response));
    return absl::OkStatus();
  }));
  if (request.dry_run()) return response;
  RETURN_IF_ERROR(transactions.read([&](Call& call) -> absl::Status {
    RETURN_IF_ERROR(Reread(call, rollout));
    ASSIGN_OR_RETURN(*response.mutable_status(), StatusOf(call, rollout, absl::InfinitePast()));
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::ListRolloutsResponse> ListRollouts(Call& call,
                                                      const v1::ListRolloutsRequest& request) {
  const int limit =
      request.finished() <= 0 ? kDefaultFinished : std::min(request.finished(), kMaxFinished);
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   server::UnfinishedRollouts(call.db, request.list()));
  ASSIGN_OR_RETURN(const auto finished, server::FinishedRollouts(call.db, request.list(), limit));
  rollouts.insert(rollouts.end(), finished.begin(), finished.end());
  if (rollouts.empty() && !request.list().empty()) {
    ASSIGN_OR_RETURN(rollouts.emplace_back(), Find(call, request.list()));
  }
  v1::ListRolloutsResponse response;
  for (const v1::Rollout& rollout : rollouts) {
    ASSIGN_OR_RETURN(*response.add_rollouts(), BriefStatusOf(call, rollout));
  }
  return response;
}

absl::Status FindAtExpectedStep(Call& call, const v1::SteerRolloutRequest& request,
                                v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(rollout, Find(call, request));
  if (!request.has_expected_step() || request.expected_step() == rollout.step_times_size()) {
    return absl::OkStatus();
  }
  return absl::AbortedError(fmt::format(
      "rollout {} of list {} is at step {}, not {}; look at `secateur rollout status` "
      "and try again",
      rollout.id(), rollout.list(), rollout.step_times_size(), request.expected_step()));
}

absl::Status CheckUnchanged(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const bool unchanged, IsUnchanged(call, rollout));
  if (unchanged) return absl::OkStatus();
  return absl::AbortedError(
      fmt::format("rollout {} of list {} has just changed; look at `secateur rollout status` and "
                  "try again",
                  rollout.id(), rollout.list()));
}

absl::StatusOr<v1::SteerRolloutResponse> SteerRollout(const server::Api::Transactions& transactions,
                                                      const v1::SteerRolloutRequest& request) {
  const bool promotes = request.action() == v1::ROLLOUT_ACTION_PROMOTE;
  v1::Rollout rollout;
  Prospect prospect;
  if (promotes) {
    RETURN_IF_ERROR(transactions.read([&](Call& call) -> absl::Status {
      RETURN_IF_ERROR(FindAtExpectedStep(call, request, rollout));
      ASSIGN_OR_RETURN(prospect, ProspectOf(call, rollout));
      return absl::OkStatus();
    }));
  }
  RETURN_IF_ERROR(transactions.write([&](Call& call) -> absl::Status {
    RETURN_IF_ERROR(promotes ? CheckUnchanged(call, rollout)
                             : FindAtExpectedStep(call, request, rollout));
    return Steer(call, rollout, prospect, request.action(), request.force());
  }));
  v1::SteerRolloutResponse response;
  RETURN_IF_ERROR(transactions.read([&](Call& call) -> absl::Status {
    RETURN_IF_ERROR(Reread(call, rollout));
    ASSIGN_OR_RETURN(*response.mutable_status(), BriefStatusOf(call, rollout));
    return absl::OkStatus();
  }));
  return response;
}

}  // namespace
}  // namespace secateur::rollout

namespace secateur::server {

void AddRolloutHandlers(Api& api) {
  api.WritesBriefly(v1::ROLE_OPERATOR, rollout::StartRollout);
  api.Reads(v1::ROLE_VIEWER, rollout::ListRollouts);
  api.WritesBriefly(v1::ROLE_OPERATOR, rollout::SteerRollout);
}

}  // namespace secateur::server
