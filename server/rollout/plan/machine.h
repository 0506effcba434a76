#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "secateur/v1/rollout.pb.h"
#include "server/rollout/plan/cohort.h"
#include "server/rollout/plan/gate.h"
#include "server/rollout/plan/schedule.h"

// What a rollout does next: functions of its stored state, the time and the figures, and no more.
namespace secateur::rollout {

bool IsFinished(const v1::Rollout& rollout);

// Borrows both.
Cohort CohortOf(const v1::Rollout& rollout, const Schedule& schedule);

// When the current step has baked; before the first step, the start time.
absl::Time BakeEnd(const v1::Rollout& rollout, const Schedule& schedule);

// None where no host has or observes anything that could do harm.
std::optional<GateVerdict> GateOf(const v1::Rollout& rollout, const Schedule& schedule,
                                  absl::Time now, const v1::GateFigures& figures);

struct Decision {
  enum class Action { kWait, kAdvance, kRollBack };

  Action action = Action::kWait;
  // What it waits for, or why it rolls back.
  std::string reason;
};

// For a rollout that is not finished. A gate can fail at any time, in a pause or outside the window
// too; nothing else happens then.
Decision Decide(const v1::Rollout& rollout, const Schedule& schedule, absl::Time now,
                const v1::GateFigures& figures);

// Begins the next step, and finishes the rollout if nothing is left to bake.
void Advance(v1::Rollout& rollout, const Schedule& schedule, std::span<const Member> members,
             absl::Time now);

// Each step, with the hosts that it covers and when it began or can begin at the earliest.
std::vector<v1::RolloutStep> Timetable(const v1::Rollout& rollout, const Schedule& schedule,
                                       std::span<const Member> members, absl::Time now);

// Of a rollout that is not finished. Unset if it waits for an approval first.
std::optional<absl::Time> EarliestEnd(const v1::Rollout& rollout, const Schedule& schedule,
                                      absl::Time now);

}  // namespace secateur::rollout
