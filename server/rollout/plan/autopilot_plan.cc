#include "server/rollout/plan/autopilot_plan.h"

#include "common/base/status.h"
#include "common/ledger/times.h"
#include "server/rollout/plan/schedule.h"

namespace secateur::rollout {
namespace {

// With fewer, a tenth of the hosts is no control.
constexpr int64_t kHostsToCompare = 10;

std::string Every(const v1::AutopilotSettings& settings) {
  return settings.every().empty() ? "7d" : settings.every();
}

}  // namespace

absl::StatusOr<absl::Duration> IntervalOf(const v1::AutopilotSettings& settings) {
  RETURN_IF_ERROR(ParseSchedule(PlanFor(settings, 1)).status());
  absl::StatusOr<absl::Duration> every = ledger::ParseSpan(Every(settings));
  RETURN_IF_ERROR(Within("every", every.status()));
  if (*every < absl::Hours(1)) return Invalid("every: must be at least 1h");
  return every;
}

std::string Describe(const v1::AutopilotSettings& settings) {
  std::string every = "every " + Every(settings);
  if (settings.window().empty()) return every;
  return fmt::format("{}, {} in {}", every, settings.window(),
                     settings.tz().empty() ? "UTC" : settings.tz());
}

absl::StatusOr<std::optional<v1::AutopilotSettings>> ParseAutopilot(const yaml::Node& node) {
  v1::AutopilotSettings settings;
  if (node.absent()) return node.Error("has no value; write `true`, or such as `{every: 7d}`");
  if (node.is_scalar()) {
    ASSIGN_OR_RETURN(const bool on, node.BoolOr(false));
    return on ? std::optional(settings) : std::nullopt;
  }
  RETURN_IF_ERROR(node.ExpectKeys({"every", "window", "tz"}));
  for (const auto& [key, value] :
       {std::pair("every", settings.mutable_every()), std::pair("tz", settings.mutable_tz()),
        std::pair("window", settings.mutable_window())}) {
    ASSIGN_OR_RETURN(*value, node[key].StringOr(""));
    RETURN_IF_ERROR(node[key].Blame(IntervalOf(settings).status()));
  }
  return settings;
}

void WriteAutopilot(const v1::AutopilotSettings& settings, yaml::Writer& writer) {
  writer.BeginMap().Key("every").String(Every(settings));
  if (!settings.window().empty()) writer.Key("window").String(settings.window());
  if (!settings.tz().empty()) writer.Key("tz").String(settings.tz());
  writer.EndMap();
}

v1::RolloutPlan PlanFor(const v1::AutopilotSettings& settings, int64_t hosts) {
  v1::RolloutPlan plan;
  plan.set_tz(settings.tz());
  plan.set_window(settings.window());
  if (hosts < kHostsToCompare) {
    plan.add_steps("100%:24h");
    return plan;
  }
  // The last tenth stays undeferred until there are calls enough to show that the model loads.
  for (const char* step : {"10%:24h", "50%:24h", "90%:24h", "100%"}) plan.add_steps(step);
  plan.mutable_gates()->set_await_deferral_test(true);
  return plan;
}

}  // namespace secateur::rollout
