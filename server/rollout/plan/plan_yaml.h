#pragma once

#include "common/yaml/yaml.h"
#include "secateur/v1/rollout_plan.pb.h"

namespace secateur::rollout {

// A list's `rollout:` in the fleet's file. Whether `at` is past is left to the server, since the
// file keeps saying so after the rollout.
absl::StatusOr<v1::RolloutPlan> ParsePlan(const yaml::Node& node);

}  // namespace secateur::rollout
