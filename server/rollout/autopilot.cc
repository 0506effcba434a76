#include "server/rollout/autopilot.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/rules/list_patch.h"
#include "common/rules/lists.h"
#include "server/lists/tool_report.h"
#include "server/lists/write.h"
#include "server/rollout/plan/autopilot_plan.h"
#include "server/rollout/transitions.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
#include "server/store/settings.h"

namespace secateur::rollout {
namespace {

using server::Call;

constexpr std::string_view kOwnedFields[] = {"defer", "compact.schemas"};

// Until its first change it looks this often, so that a new fleet need not wait a week.
constexpr absl::Duration kLookAgainAfter = absl::Hours(6);
// A rollout that is under way is replaced only for this share of the bill, since its test then
// starts over.
constexpr double kShareToStartOver = 0.01;

// What an autopilot may build on.
struct Footing {
  v1::ToolList in_force;
  // Its own, if one is unfinished.
  std::optional<v1::Rollout> rollout;
};

// Unset while it must wait: for a halt, for a person's rollout, or for its own, which a person has
// paused.
absl::StatusOr<std::optional<Footing>> FootingOf(Call& call, const std::string& list) {
  ASSIGN_OR_RETURN(const server::Settings settings, server::GetSettings(call.db));
  ASSIGN_OR_RETURN(const auto in_force, server::ListInForce(call.db, list));
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts,
                   server::UnfinishedRollouts(call.db, list));
  if (settings.halt != v1::HALT_UNSPECIFIED || !in_force) return std::nullopt;
  if (rollouts.empty()) return Footing{in_force->list()};
  if (!rollouts.front().by_autopilot() || rollouts.front().paused()) return std::nullopt;
  return Footing{in_force->list(), rollouts.front()};
}

bool WorthStartingOver(const v1::Proposal& proposal, const v1::ListToolsResponse& advice) {
  const int64_t saving = proposal.monthly_micros() + proposal.equivalent_monthly_micros();
  const int64_t bill = advice.bill_micros() + advice.equivalent_bill_micros();
  // Only bringing a tool back replaces the field.
  return proposal.request().patch().has_defer() ||
         static_cast<double>(saving) > kShareToStartOver * static_cast<double>(bill);
}

absl::Status StartRollout(Call& call, const AutopilotRun& run, v1::Autopilot& autopilot) {
  RETURN_IF_ERROR(DisplaceAutopilot(call, autopilot.list()));
  auto rollout = Propose(call, run.request->patch(), run.request->plan(), {});
  absl::Status refusal = rollout.status();
  if (refusal.ok()) {
    const rules::Change change{rollout->before(), rollout->after()};
    refusal = server::CheckSize(call, {}, {&change, 1});
  }
  if (absl::IsInvalidArgument(refusal) || absl::IsFailedPrecondition(refusal)) {
    autopilot.set_outcome("started nothing: " + std::string(Message(refusal)));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(refusal);
  rollout->set_by_autopilot(true);
  RETURN_IF_ERROR(Start(call, *rollout));
  autopilot.set_rollout(rollout->id());
  autopilot.set_outcome(fmt::format("started rollout {}", rollout->id()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Autopilot> TurnOn(Call& call, const std::string& list,
                                     const v1::AutopilotSettings& settings, bool declared) {
  ASSIGN_OR_RETURN(const absl::Duration every, IntervalOf(settings));
  ASSIGN_OR_RETURN(const std::optional<v1::Autopilot> old, server::FindAutopilot(call.db, list));
  v1::Autopilot autopilot = old.value_or(v1::Autopilot());
  autopilot.set_declared(declared || autopilot.declared());
  if (!old || Describe(old->settings()) != Describe(settings)) {
    autopilot.set_list(list);
    *autopilot.mutable_settings() = settings;
    autopilot.set_author(call.actor);
    const absl::Time next =
        old ? std::min(rpc::ToTime(old->next_run_time()), call.now + every) : call.now;
    *autopilot.mutable_next_run_time() = rpc::ToTimestamp(next);
    RETURN_IF_ERROR(call.Audit("autopilot.on", list, Describe(settings)));
  }
  RETURN_IF_ERROR(server::SaveAutopilot(call.db, autopilot));
  return autopilot;
}

absl::StatusOr<int64_t> TurnOff(Call& call, const std::string& list) {
  ASSIGN_OR_RETURN(const std::optional<v1::Autopilot> old, server::FindAutopilot(call.db, list));
  if (!old) {
    return absl::NotFoundError(fmt::format(
        "autopilot is not on for a list {}; see `secateur autopilot status`", Printable(list)));
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts,
                   server::UnfinishedRollouts(call.db, list));
  RETURN_IF_ERROR(server::DeleteAutopilot(call.db, list));
  RETURN_IF_ERROR(DisplaceAutopilot(call, list));
  RETURN_IF_ERROR(call.Audit("autopilot.off", list, ""));
  return !rollouts.empty() && rollouts.front().by_autopilot() ? rollouts.front().id() : 0;
}

void LeaveToAutopilot(const v1::ToolList& in_force, v1::ToolList& declared) {
  for (const std::string_view key : kOwnedFields) {
    const rules::ListField& field = rules::FieldNamed(key);
    field.Set(declared, field.Of(in_force));
  }
}

absl::StatusOr<std::optional<AutopilotRun>> PlanRun(Call& call, const v1::Autopilot& autopilot) {
  ASSIGN_OR_RETURN(const std::optional<Footing> footing, FootingOf(call, autopilot.list()));
  if (!footing) return std::nullopt;
  AutopilotRun run{autopilot, footing->in_force.revision(),
                   footing->rollout ? footing->rollout->id() : 0};
  if (rules::IsObserved(footing->in_force)) {
    run.outcome = "changed nothing: the list is only observed";
    return run;
  }
  v1::ListToolsRequest question;
  question.set_list(autopilot.list());
  ASSIGN_OR_RETURN(const v1::ListToolsResponse advice,
                   server::ReportOnTools(call, question, /*for_autopilot=*/true));
  const auto proposal = std::ranges::find_if(advice.proposals(), [&](const v1::Proposal& each) {
    return each.request().patch().name() == autopilot.list();
  });
  if (proposal == advice.proposals().end() ||
      (footing->rollout && !WorthStartingOver(*proposal, advice))) {
    run.outcome = footing->rollout ? fmt::format("left rollout {} to go on", run.replaces)
                                   : "found no change that would save money";
    return run;
  }
  // The proposal builds on the rollout that it replaces, and the new one starts from the list.
  const v1::ToolList& planned = footing->rollout ? footing->rollout->after() : footing->in_force;
  const auto wanted = rules::Patched(planned, proposal->request().patch());
  if (!wanted.ok()) {
    run.outcome = "started nothing: " + std::string(Message(wanted.status()));
    return run;
  }
  v1::StartRolloutRequest& request = run.request.emplace();
  request.mutable_patch()->set_name(autopilot.list());
  for (const std::string_view key : kOwnedFields) {
    const rules::ListField& field = rules::FieldNamed(key);
    rules::Replace(*request.mutable_patch(), field, field.Of(*wanted));
  }
  *request.mutable_plan() = PlanFor(autopilot.settings(), advice.hosts());
  return run;
}

absl::Status CarryOut(Call& call, const AutopilotRun& run) {
  const std::string& list = run.autopilot.list();
  ASSIGN_OR_RETURN(std::optional<v1::Autopilot> autopilot, server::FindAutopilot(call.db, list));
  ASSIGN_OR_RETURN(const std::optional<Footing> footing, FootingOf(call, list));
  if (!autopilot || autopilot->SerializeAsString() != run.autopilot.SerializeAsString() ||
      !footing || footing->in_force.revision() != run.revision ||
      (footing->rollout ? footing->rollout->id() : 0) != run.replaces) {
    return absl::OkStatus();
  }
  autopilot->set_outcome(run.outcome);
  if (run.request) RETURN_IF_ERROR(StartRollout(call, run, *autopilot));
  ASSIGN_OR_RETURN(const absl::Duration every, IntervalOf(autopilot->settings()));
  // Once it has made a change it keeps to its schedule.
  const absl::Duration rest = autopilot->rollout() > 0 ? every : std::min(every, kLookAgainAfter);
  *autopilot->mutable_last_run_time() = rpc::ToTimestamp(call.now);
  *autopilot->mutable_next_run_time() = rpc::ToTimestamp(call.now + rest);
  return server::SaveAutopilot(call.db, *autopilot);
}

}  // namespace secateur::rollout
