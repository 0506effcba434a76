#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "common/rules/selector.h"
#include "secateur/v1/rollout_plan.pb.h"
#include "server/rollout/plan/window.h"

namespace secateur::rollout {

inline constexpr int kMaxSteps = 50;

struct Step {
  enum class Kind { kObserve, kPercent, kSelector, kApprove };

  Kind kind = Kind::kPercent;
  // As it was written.
  std::string text;
  // The least time until the next step.
  absl::Duration bake;
  double percent = 0;
  Selector selector;
};

struct GateLimits {
  int64_t min_conversations = 50;
  // A share, not percentage points.
  double max_error_increase = 0.01;
  int64_t max_calls = 0;
  bool await_deferral_test = false;
};

// A plan, understood.
struct Schedule {
  absl::TimeZone zone;
  Window window;
  // Never empty, and the last is 100%.
  std::vector<Step> steps;
  GateLimits limits;
};

// All of the plan but `at`. INVALID_ARGUMENT says what would be understood.
absl::StatusOr<Schedule> ParseSchedule(const v1::RolloutPlan& plan);

// The plan's `at`. A time that is past, or that the zone skips or repeats, is refused.
absl::StatusOr<absl::Time> StartTime(const v1::RolloutPlan& plan, absl::Time now);

// Times are stored to the second, and nothing may happen early.
absl::Time RoundedUp(absl::Time time);

// Cuts "observe:1h,ring in (a,b):1h,100%" at the commas that are outside parentheses.
std::vector<std::string> SplitSteps(std::string_view text);

// "Mon 2027-02-01 09:00 CET", with seconds if there are any.
std::string FormatLocal(absl::Time time, absl::TimeZone zone);

}  // namespace secateur::rollout
