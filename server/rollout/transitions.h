#pragma once

#include <optional>
#include <string>
#include <vector>

#include "secateur/v1/rollout.pb.h"
#include "server/admin/call.h"
#include "server/rollout/plan/schedule.h"

// Every way in which a stored rollout changes. Each tells the hosts, the audit log and the webhook,
// all in the caller's transaction.
namespace secateur::rollout {

inline constexpr size_t kMaxQueued = 20;

// A checked rollout that is not stored yet. It follows `ahead`, the list's unfinished ones.
absl::StatusOr<v1::Rollout> Propose(server::Call& call, const v1::ListPatch& patch,
                                    const v1::RolloutPlan& plan,
                                    const std::vector<v1::Rollout>& ahead);

// Refuses the removal of a tool that the rollout's hosts have called.
absl::Status GuardTools(server::Call& call, const v1::Rollout& rollout);

// Stores a proposal, and takes its first step if that is due.
absl::Status Start(server::Call& call, v1::Rollout& rollout);

absl::Status TakeStep(server::Call& call, v1::Rollout& rollout, const Schedule& schedule);

// Rolls back or cancels, and gives the next in the queue its turn.
absl::Status Stop(server::Call& call, v1::Rollout& rollout, v1::RolloutState state,
                  const std::string& reason);

absl::Status Pause(server::Call& call, v1::Rollout& rollout, const std::string& reason);
absl::Status Resume(server::Call& call, v1::Rollout& rollout);
absl::Status PauseForHalt(server::Call& call);

// Carries an addition to the list's `keep` into a rollout of that list.
absl::Status AlsoKeep(server::Call& call, v1::Rollout& rollout,
                      const std::vector<std::string>& names);

// The lines of ListChange.
std::vector<std::string> Differences(const v1::Rollout& rollout);

absl::StatusOr<std::vector<server::StagedRevision>> LoadStaged(sql::Connection& db);

}  // namespace secateur::rollout
