#pragma once

#include "server/admin/call.h"

// The say that rollouts have in `lists set` and `apply`; see FleetPolicy.
namespace secateur::rollout {

// Refuses a direct edit of a list that has an unfinished rollout, unless it only adds to `keep`.
absl::Status GuardEdit(server::Call& call, const server::ListEdit& edit);

// Makes a list's rollouts agree with its entry in the fleet's file.
absl::StatusOr<std::optional<std::string>> TakeOver(server::Call& call,
                                                    const server::ListEdit& edit,
                                                    const v1::DeclaredList& declared, bool dry_run);

}  // namespace secateur::rollout
