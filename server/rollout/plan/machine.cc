#include "server/rollout/plan/machine.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/protos/schema.h"
#include "common/rules/lists.h"
#include "server/rollout/plan/change.h"

namespace secateur::rollout {
namespace {

using Action = Decision::Action;
using Kind = Step::Kind;
using rpc::ToTime;
using rpc::ToTimestamp;

size_t Begun(const v1::Rollout& rollout) { return rollout.step_times_size(); }

// Asking for approval and finishing change nothing on any host, so they need no window.
absl::Time Earliest(const Schedule& schedule, size_t step, absl::Time ready) {
  const bool acts = step < schedule.steps.size() && schedule.steps[step].kind != Kind::kApprove;
  return acts ? schedule.window.NextOpen(ready) : ready;
}

int64_t Widened(int64_t rank_limit, const v1::Rollout& rollout, const Step& step,
                std::span<const Member> members) {
  if (step.kind != Kind::kPercent) return rank_limit;
  return std::max(rank_limit, RankLimit(rollout.list(), step.percent, members));
}

bool Covers(const Cohort& cohort, const Member& member) {
  return cohort.begun.back().kind == Kind::kObserve || cohort.Enforces(member.id, member.labels);
}

}  // namespace

bool IsFinished(const v1::Rollout& rollout) { return rollout.state() >= v1::ROLLOUT_STATE_DONE; }

Cohort CohortOf(const v1::Rollout& rollout, const Schedule& schedule) {
  return {rollout.list(), std::span(schedule.steps).first(Begun(rollout)), rollout.rank_limit()};
}

absl::Time BakeEnd(const v1::Rollout& rollout, const Schedule& schedule) {
  if (Begun(rollout) == 0) return ToTime(rollout.start_time());
  return ToTime(rollout.bake_start_time()) + schedule.steps[Begun(rollout) - 1].bake;
}

std::optional<GateVerdict> GateOf(const v1::Rollout& rollout, const Schedule& schedule,
                                  absl::Time now, const v1::GateFigures& figures) {
  const Cohort cohort = CohortOf(rollout, schedule);
  const bool enforced = cohort.EnforcesAnywhere();
  // An observed list does nothing, but a list that turns into one stops keeping tools.
  const bool harmless = rules::IsObserved(rollout.after()) &&
                        (rollout.before().keep().empty() || rules::IsObserved(rollout.before()));
  if (harmless || (!enforced && !cohort.Observes())) return std::nullopt;
  GateQuestion question{.enforced = enforced && !rules::IsObserved(rollout.after()),
                        .due = now >= BakeEnd(rollout, schedule)};
  const auto added = [&](std::string_view key) {
    return rules::AddedTo(rules::FieldNamed(key), rollout.before(), rollout.after());
  };
  for (std::string& entry : added("remove")) *question.removes.Add() = std::move(entry);
  // A change of mode, scope or `keep` can set a field's old entries to work on more requests.
  const bool reaches_more = ReachesMore({rollout.before(), rollout.after()});
  question.defers = reaches_more ? !rollout.after().defer().empty() : !added("defer").empty();
  question.caches = reaches_more ? !rollout.after().cache().empty() : !added("cache").empty();
  return JudgeGate(figures, schedule.limits, question);
}

Decision Decide(const v1::Rollout& rollout, const Schedule& schedule, absl::Time now,
                const v1::GateFigures& figures) {
  const auto wait = [](std::string reason) { return Decision{Action::kWait, std::move(reason)}; };
  const GateVerdict gate = GateOf(rollout, schedule, now, figures).value_or(GateVerdict());
  if (gate.result == v1::GATE_RESULT_FAILED) return {Action::kRollBack, gate.reason};
  if (rollout.paused()) {
    return wait(fmt::format("`rollout resume{}`: {}", rollout.needs_force() ? " --force" : "",
                            rollout.reason()));
  }
  if (rollout.state() == v1::ROLLOUT_STATE_QUEUED) return wait("the list's earlier rollouts");
  const size_t begun = Begun(rollout);
  if (begun > 0 && schedule.steps[begun - 1].kind == Kind::kApprove) {
    return wait("approval by `rollout promote`");
  }
  if (now < BakeEnd(rollout, schedule)) {
    return wait(begun == 0 ? "its start time" : "the step's bake time");
  }
  if (gate.result == v1::GATE_RESULT_INCONCLUSIVE) {
    return wait("the gate, which is inconclusive: " + gate.reason);
  }
  if (schedule.limits.await_deferral_test && begun + 1 == schedule.steps.size() &&
      gate.deferral == v1::DEFERRAL_TEST_NOT_TESTED) {
    return wait("enough calls to the deferred tools to compare the two revisions");
  }
  if (Earliest(schedule, begun, now) > now) return wait("its window");
  return {Action::kAdvance};
}

void Advance(v1::Rollout& rollout, const Schedule& schedule, std::span<const Member> members,
             absl::Time now) {
  bool finished = Begun(rollout) == schedule.steps.size();
  if (!finished) {
    const Step& step = schedule.steps[Begun(rollout)];
    if (step.kind != Kind::kApprove || Begun(rollout) == 0) {
      const bool bakes = step.bake > absl::ZeroDuration();
      *rollout.mutable_bake_start_time() = ToTimestamp(bakes ? RoundedUp(now) : now);
    }
    *rollout.add_step_times() = ToTimestamp(now);
    rollout.set_rank_limit(Widened(rollout.rank_limit(), rollout, step, members));
    const Cohort cohort = CohortOf(rollout, schedule);
    rollout.add_step_hosts(std::ranges::count_if(
        members, [&](const Member& member) { return Covers(cohort, member); }));
    finished = Begun(rollout) == schedule.steps.size() && step.bake == absl::ZeroDuration();
  }
  rollout.set_state(finished ? v1::ROLLOUT_STATE_DONE : v1::ROLLOUT_STATE_RUNNING);
  if (finished) *rollout.mutable_end_time() = ToTimestamp(now);
}

std::vector<v1::RolloutStep> Timetable(const v1::Rollout& rollout, const Schedule& schedule,
                                       std::span<const Member> members, absl::Time now) {
  std::vector<v1::RolloutStep> lines;
  std::optional<absl::Time> ready = std::max(now, BakeEnd(rollout, schedule));
  if (IsFinished(rollout)) ready.reset();
  int64_t rank_limit = 0;
  for (size_t i = 0; i < schedule.steps.size(); ++i) {
    const Step& step = schedule.steps[i];
    v1::RolloutStep& line = lines.emplace_back();
    line.set_step(step.text);
    line.set_begun(i < Begun(rollout));
    if (line.begun()) {
      *line.mutable_time() = rollout.step_times(static_cast<int>(i));
    } else if (ready) {
      const absl::Time time = Earliest(schedule, i, *ready);
      *line.mutable_time() = ToTimestamp(time);
      ready = time + step.bake;
    }
    if (step.kind == Kind::kApprove && i + 1 >= Begun(rollout)) ready.reset();

    rank_limit = Widened(rank_limit, rollout, step, members);
    if (i + 1 == Begun(rollout)) rank_limit = rollout.rank_limit();
    const Cohort cohort{rollout.list(), std::span(schedule.steps).first(i + 1), rank_limit};
    for (const Member& member : members) {
      if (Covers(cohort, member)) line.add_hosts(member.name);
    }
    const bool past = line.begun() && (IsFinished(rollout) || i + 1 < Begun(rollout));
    line.set_host_count(past ? rollout.step_hosts(static_cast<int>(i)) : line.hosts_size());
  }
  return lines;
}

std::optional<absl::Time> EarliestEnd(const v1::Rollout& rollout, const Schedule& schedule,
                                      absl::Time now) {
  const v1::RolloutStep last = Timetable(rollout, schedule, {}, now).back();
  if (!last.has_time()) return std::nullopt;
  return std::max(now, ToTime(last.time()) + schedule.steps.back().bake);
}

}  // namespace secateur::rollout
