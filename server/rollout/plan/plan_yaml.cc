#include "server/rollout/plan/plan_yaml.h"

#include <absl/strings/numbers.h>

#include "common/base/status.h"
#include "server/rollout/plan/schedule.h"

namespace secateur::rollout {
namespace {

absl::StatusOr<v1::GateLimits> ParseGates(const yaml::Node& node) {
  RETURN_IF_ERROR(node.ExpectKeys(
      {"min_conversations", "max_error_increase", "max_calls", "await_deferral_test"}));
  v1::GateLimits gates;
  ASSIGN_OR_RETURN(const bool awaits, node["await_deferral_test"].BoolOr(false));
  if (awaits) gates.set_await_deferral_test(true);
  if (const yaml::Node field = node["min_conversations"]; !field.absent()) {
    ASSIGN_OR_RETURN(const int64_t count, field.IntOr(0));
    gates.set_min_conversations(count);
  }
  if (const yaml::Node field = node["max_calls"]; !field.absent()) {
    ASSIGN_OR_RETURN(const int64_t count, field.IntOr(0));
    gates.set_max_calls(count);
  }
  if (const yaml::Node field = node["max_error_increase"]; !field.absent()) {
    ASSIGN_OR_RETURN(const std::string text, field.String());
    double points = 0;
    if (!absl::SimpleAtod(text, &points)) return field.Error("expected a number, such as 0.5");
    gates.set_max_error_increase(points);
  }
  return gates;
}

absl::StatusOr<std::vector<std::string>> ParseSteps(const yaml::Node& node) {
  if (node.is_scalar()) return SplitSteps(*node.String());
  return node.Strings();
}

}  // namespace

absl::StatusOr<v1::RolloutPlan> ParsePlan(const yaml::Node& node) {
  RETURN_IF_ERROR(node.ExpectKeys({"at", "tz", "window", "steps", "gates"}));
  v1::RolloutPlan plan;
  // Checking after each field puts a fault on its own line.
  const auto check = [&](const char* key) { return node[key].Blame(ParseSchedule(plan).status()); };
  ASSIGN_OR_RETURN(*plan.mutable_tz(), node["tz"].StringOr(""));
  RETURN_IF_ERROR(check("tz"));
  ASSIGN_OR_RETURN(*plan.mutable_window(), node["window"].StringOr(""));
  RETURN_IF_ERROR(check("window"));
  ASSIGN_OR_RETURN(const std::vector<std::string> steps, ParseSteps(node["steps"]));
  plan.mutable_steps()->Assign(steps.begin(), steps.end());
  RETURN_IF_ERROR(check("steps"));
  ASSIGN_OR_RETURN(*plan.mutable_gates(), ParseGates(node["gates"]));
  RETURN_IF_ERROR(check("gates"));
  ASSIGN_OR_RETURN(*plan.mutable_at(), node["at"].StringOr(""));
  RETURN_IF_ERROR(node["at"].Blame(StartTime(plan, absl::UnixEpoch()).status()));
  return plan;
}

}  // namespace secateur::rollout
