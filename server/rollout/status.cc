#include "server/rollout/status.h"

#include <algorithm>
#include <cmath>

#include "common/base/status.h"
#include "common/ledger/times.h"
#include "common/protos/enum_words.h"
#include "common/protos/schema.h"
#include "secateur/v1/config.pb.h"
#include "secateur/v1/ledger.pb.h"
#include "secateur/v1/link.pb.h"
#include "server/fleet/view.h"
#include "server/ledger/usage.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/transitions.h"
#include "server/store/rollouts.h"

namespace secateur::rollout {
namespace {

using server::Call;

// When the rollouts before a queued one can have ended. Unset if one waits for an approval.
absl::StatusOr<std::optional<absl::Time>> EarliestTurn(Call& call, const v1::Rollout& rollout) {
  std::optional<absl::Time> turn = call.now;
  if (rollout.state() != v1::ROLLOUT_STATE_QUEUED) return turn;
  ASSIGN_OR_RETURN(const auto queue, server::UnfinishedRollouts(call.db, rollout.list()));
  for (const v1::Rollout& ahead : queue) {
    if (ahead.id() == rollout.id() || !turn) break;
    ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(ahead.plan()));
    turn = EarliestEnd(ahead, schedule, *turn);
  }
  return turn;
}

absl::Status AddConvergence(Call& call, const Cohort& cohort, v1::RolloutStatus& status) {
  ASSIGN_OR_RETURN(server::FleetView view, server::FleetView::Load(call.db));
  ASSIGN_OR_RETURN(const std::vector<server::Host> hosts, TargetsOf(call, status.rollout()));
  const bool observing = cohort.Observes() && !cohort.EnforcesAnywhere();
  for (const server::Host& host : hosts) {
    if (!observing && !cohort.Enforces(host.id, host.labels)) continue;
    status.set_hosts(status.hosts() + 1);
    v1::Hello hello;
    RETURN_IF_ERROR(rpc::Parse(host.hello, hello));
    if (hello.heartbeat().running_config() == view.ConfigFor(host)->version()) {
      status.set_converged_hosts(status.converged_hosts() + 1);
    }
  }
  return absl::OkStatus();
}

// The share of all the hosts' time since the first step that was spent on the new revision.
double CoveredShare(const v1::RolloutStatus& status, absl::Time end) {
  const auto all = static_cast<double>(std::max<int64_t>(status.steps().rbegin()->host_count(), 1));
  const absl::Duration elapsed = end - rpc::ToTime(status.steps(0).time());
  double share = 0;
  for (auto step = status.steps().rbegin(); step != status.steps().rend(); ++step) {
    if (!step->begun()) continue;
    const absl::Time start = rpc::ToTime(step->time());
    share +=
        absl::FDivDuration(end - start, elapsed) * static_cast<double>(step->host_count()) / all;
    end = start;
  }
  return share;
}

absl::Status AddSavings(Call& call, const Cohort& cohort, v1::RolloutStatus& status) {
  const v1::Rollout& rollout = status.rollout();
  const absl::Time start = rpc::ToTime(rollout.step_times(0));
  if (start >= call.now) return absl::OkStatus();
  v1::UsageQuery query;
  query.set_from(ledger::FormatInstant(start));
  query.set_resolution("total");
  query.set_group("revision");
  ASSIGN_OR_RETURN(const v1::UsageAnswer usage,
                   server::QueryUsage(call.db, query, call.now, call.fleet.forget_hosts_after));
  int64_t avoided = 0;
  for (const v1::Counts& counts : usage.groups()) {
    const bool is_new = std::ranges::any_of(rollout.revisions(), [&](int64_t revision) {
      return counts.group() == fmt::format("{}@{}", rollout.list(), revision);
    });
    if (is_new) {
      status.set_net_micros(status.net_micros() + counts.net_micros());
      status.set_projected_micros(status.projected_micros() + counts.projected_micros());
    }
    // What is projected comes on top of what the old revision avoids.
    if (is_new || (cohort.Observes() && counts.group().starts_with(rollout.list() + "@"))) {
      avoided += counts.avoided_micros();
    }
  }
  // Whole days, so that a busy morning is not taken for the nights too.
  const double days = std::ceil(absl::FDivDuration(call.now - start, absl::Hours(24)));
  const double share = cohort.Observes() ? 1 : CoveredShare(status, call.now);
  if (share > 0) {
    const auto total = static_cast<double>(avoided + status.projected_micros());
    status.set_projected_monthly_micros(std::llround(total / share / days * 30));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::RolloutStatus> StatusOf(Call& call, const v1::Rollout& rollout,
                                           absl::Time server_start) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  std::vector<Member> members;
  if (!IsFinished(rollout)) {
    ASSIGN_OR_RETURN(members, MembersOf(call, rollout));
  }
  v1::RolloutStatus status;
  *status.mutable_rollout() = rollout;
  for (const std::string& line : Differences(rollout)) status.add_change(line);
  ASSIGN_OR_RETURN(const std::optional<absl::Time> turn, EarliestTurn(call, rollout));
  for (v1::RolloutStep& step : Timetable(rollout, schedule, members, turn.value_or(call.now))) {
    if (!turn) step.clear_time();
    *status.add_steps() = std::move(step);
  }
  if (IsFinished(rollout)) return status;

  ASSIGN_OR_RETURN(const v1::GateFigures figures,
                   GatherFigures(call, rollout, schedule, server_start));
  const Decision decision = Decide(rollout, schedule, call.now, figures);
  if (decision.action == Decision::Action::kWait) status.set_waiting_for(decision.reason);
  const int next = rollout.step_times_size();
  if (next < status.steps_size() && status.steps(next).has_time()) {
    *status.mutable_next_step_time() = status.steps(next).time();
  }
  if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) return status;

  if (const auto gate = GateOf(rollout, schedule, call.now, figures)) {
    status.set_gate_result(gate->result);
    status.set_gate(EnumWords(v1::GateResult_Name(gate->result), "GATE_RESULT_"));
    status.set_gate_reason(gate->reason);
    status.set_deferral_test(gate->deferral);
    *status.mutable_figures() = figures;
  }
  RETURN_IF_ERROR(AddConvergence(call, CohortOf(rollout, schedule), status));
  RETURN_IF_ERROR(AddSavings(call, CohortOf(rollout, schedule), status));
  return status;
}

}  // namespace secateur::rollout
