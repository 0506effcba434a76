#include "server/rollout/plan/schedule.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"

namespace secateur::rollout {
namespace {

using Kind = Step::Kind;

absl::StatusOr<Step> ParseStep(std::string_view text) {
  Step step{.text = std::string(Trim(text))};
  std::string_view what = step.text;
  // A label's value may hold a colon too, but a bake time starts with a digit.
  if (const size_t colon = what.rfind(':'); colon != std::string_view::npos) {
    const std::string_view bake = Trim(what.substr(colon + 1));
    if (bake.empty() || absl::ascii_isdigit(bake[0]) || what.find('=') > colon) {
      ASSIGN_OR_RETURN(step.bake, ledger::ParseSpan(bake));
      what = Trim(what.substr(0, colon));
    }
  }
  if (EqualsIgnoringCase(what, "observe")) {
    step.kind = Kind::kObserve;
  } else if (EqualsIgnoringCase(what, "approve")) {
    step.kind = Kind::kApprove;
    if (step.bake != absl::ZeroDuration()) return Invalid("waits for a person, and takes no time");
  } else if (what.ends_with('%')) {
    const bool read = absl::SimpleAtod(std::string(what.substr(0, what.size() - 1)), &step.percent);
    if (!(read && step.percent > 0 && step.percent <= 100)) {
      return Invalid("a percentage is above 0 and at most 100");
    }
  } else if (what.find_first_of("=(") != std::string_view::npos) {
    step.kind = Kind::kSelector;
    ASSIGN_OR_RETURN(step.selector, Selector::Parse(what));
  } else {
    return Invalid("expected observe, approve, a percentage or a selector such as ring=canary");
  }
  return step;
}

absl::Status CheckOrder(const std::vector<Step>& steps) {
  double percent = 0;
  bool enforces = false;
  for (const Step& step : steps) {
    if (step.kind == Kind::kObserve && enforces) {
      return Invalid("steps: observe must come before any host gets the change");
    }
    if (percent == 100 || (step.kind == Kind::kPercent && step.percent <= percent)) {
      return Invalid("steps: {} comes after {}%; each step must be wider than the last",
                     Printable(step.text), percent);
    }
    percent = std::max(percent, step.percent);
    enforces |= step.kind == Kind::kPercent || step.kind == Kind::kSelector;
  }
  if (percent == 100) return absl::OkStatus();
  return Invalid("steps: the last must be 100%; to stop short of it, end with approve,100%");
}

absl::StatusOr<GateLimits> ParseLimits(const v1::GateLimits& gates) {
  GateLimits limits;
  if (gates.has_min_conversations()) limits.min_conversations = gates.min_conversations();
  if (gates.has_max_error_increase()) limits.max_error_increase = gates.max_error_increase() / 100;
  if (gates.has_max_calls()) limits.max_calls = gates.max_calls();
  limits.await_deferral_test = gates.await_deferral_test();
  if (limits.min_conversations < 0 || limits.max_calls < 0) {
    return Invalid("gates: a count cannot be negative");
  }
  if (!(limits.max_error_increase >= 0 && limits.max_error_increase <= 1)) {
    return Invalid("gates: the error increase is in percentage points, from 0 to 100");
  }
  return limits;
}

}  // namespace

absl::StatusOr<Schedule> ParseSchedule(const v1::RolloutPlan& plan) {
  Schedule schedule;
  ASSIGN_OR_RETURN(schedule.zone, ledger::ParseZone(plan.tz()));
  ASSIGN_OR_RETURN(schedule.window, Window::Parse(plan.window(), schedule.zone));
  ASSIGN_OR_RETURN(schedule.limits, ParseLimits(plan.gates()));
  if (plan.steps_size() > kMaxSteps) return Invalid("steps: the limit is {}", kMaxSteps);
  for (const std::string& text : plan.steps()) {
    absl::StatusOr<Step> step = ParseStep(text);
    RETURN_IF_ERROR(Within(fmt::format(R"(step "{}")", Printable(text)), step.status()));
    schedule.steps.push_back(*std::move(step));
  }
  if (schedule.steps.empty()) schedule.steps.push_back({.text = "100%", .percent = 100});
  RETURN_IF_ERROR(CheckOrder(schedule.steps));
  return schedule;
}

absl::StatusOr<absl::Time> StartTime(const v1::RolloutPlan& plan, absl::Time now) {
  const std::string_view at = Trim(plan.at());
  if (at.empty() || EqualsIgnoringCase(at, "now")) return now;
  if (at.starts_with('+')) {
    ASSIGN_OR_RETURN(const absl::Duration delay, ledger::ParseSpan(at.substr(1)));
    return RoundedUp(now + delay);
  }
  ASSIGN_OR_RETURN(const absl::TimeZone zone, ledger::ParseZone(plan.tz()));
  ASSIGN_OR_RETURN(const absl::Time time, ledger::ParseInstant(at, zone));
  if (time >= now) return RoundedUp(time);
  return Invalid("{} is in the past: it is {} now. Give a later time, or none to start at once",
                 FormatLocal(time, zone), FormatLocal(now, zone));
}

absl::Time RoundedUp(absl::Time time) {
  return absl::UnixEpoch() + absl::Ceil(time - absl::UnixEpoch(), absl::Seconds(1));
}

std::vector<std::string> SplitSteps(std::string_view text) {
  std::vector<std::string> steps;
  for (const std::string_view piece : SplitAtCommas(text)) {
    for (std::string& step : SplitList(piece, '\n')) steps.push_back(std::move(step));
  }
  return steps;
}

std::string FormatLocal(absl::Time time, absl::TimeZone zone) {
  const bool whole = zone.At(time).cs.second() == 0;
  return absl::FormatTime(whole ? "%a %Y-%m-%d %H:%M %Z" : "%a %Y-%m-%d %H:%M:%S %Z", time, zone);
}

}  // namespace secateur::rollout
