#pragma once

#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"

namespace secateur::rollout {

// All that `rollout status` shows of one rollout, with the names of each step's hosts.
absl::StatusOr<v1::RolloutStatus> StatusOf(server::Call& call, const v1::Rollout& rollout,
                                           absl::Time server_start);

}  // namespace secateur::rollout
