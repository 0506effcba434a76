#pragma once

#include "server/admin/api.h"

namespace secateur::rollout {

// Serves RolloutService, and gives rollouts their say in the fleet's policy.
void Install(server::Api& api, server::FleetPolicy& fleet, absl::Time server_start);

}  // namespace secateur::rollout
