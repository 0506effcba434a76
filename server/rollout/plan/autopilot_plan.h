#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "common/yaml/writer.h"
#include "common/yaml/yaml.h"
#include "secateur/v1/autopilot.pb.h"
#include "secateur/v1/rollout_plan.pb.h"

// An autopilot's settings, and the rollouts that follow from them.
namespace secateur::rollout {

// Its `every`. INVALID_ARGUMENT if any of the settings is at fault.
absl::StatusOr<absl::Duration> IntervalOf(const v1::AutopilotSettings& settings);

// Such as "every 7d, Mon-Thu 09:00-16:00 in Europe/Berlin". Equal for settings that mean the same.
std::string Describe(const v1::AutopilotSettings& settings);

// A list's `autopilot:` in the fleet's file: a map, or `true` for the defaults. Unset for `false`.
absl::StatusOr<std::optional<v1::AutopilotSettings>> ParseAutopilot(const yaml::Node& node);
void WriteAutopilot(const v1::AutopilotSettings& settings, yaml::Writer& writer);

// For a list whose evidence comes from that many hosts.
v1::RolloutPlan PlanFor(const v1::AutopilotSettings& settings, int64_t hosts);

}  // namespace secateur::rollout
