#pragma once

#include <vector>

#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"
#include "server/ledger/revision_log.h"
#include "server/rollout/plan/cohort.h"

// What the database knows of a rollout's hosts and their traffic.
namespace secateur::rollout {

// The present hosts that the new revision is for.
absl::StatusOr<std::vector<server::Host>> TargetsOf(server::Call& call, const v1::Rollout& rollout);
absl::StatusOr<std::vector<Member>> MembersOf(server::Call& call, const v1::Rollout& rollout);

// Empty unless the rollout is running. `server_start` tells whether hosts may still be sending a
// backlog. If the gate's sums are due to be stored, they are added to `to_save`.
absl::StatusOr<v1::GateFigures> GatherFigures(server::Call& call, const v1::Rollout& rollout,
                                              const Schedule& schedule, absl::Time server_start,
                                              std::vector<server::StoredSums>* to_save = nullptr);

}  // namespace secateur::rollout
