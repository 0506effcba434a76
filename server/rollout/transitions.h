#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"
#include "server/rollout/plan/cohort.h"

// Every way in which a stored rollout changes. Each tells the hosts, the audit log and the webhook,
// all in the caller's transaction.
namespace secateur::rollout {

inline constexpr size_t kMaxQueued = 20;

// A checked rollout that is not stored yet. It follows `ahead`, the list's unfinished ones.
absl::StatusOr<v1::Rollout> Propose(server::Call& call, const v1::ListPatch& patch,
                                    const v1::RolloutPlan& plan,
                                    const std::vector<v1::Rollout>& ahead);

// What the guard says of the rollout now. It passes over the tools that someone has forced, and
// once the rollout is stored, over as many calls as its gate allows.
absl::StatusOr<v1::Review> Guard(server::Call& call, const v1::Rollout& rollout);

// Fails if the review refuses. With `force`, remembers its tools as forced instead.
absl::Status PassGuard(v1::Rollout& rollout, const v1::Review& review, bool force);

// Pauses a rollout whose next step the guard refuses.
absl::Status Hold(server::Call& call, v1::Rollout& rollout, const v1::Review& review);

// Stores a proposal, and takes its first step if that is due.
absl::Status Start(server::Call& call, v1::Rollout& rollout);

// Whether it is stored as it was read. A move that was decided outside the write lock is made only
// if so, and therefore only once.
absl::StatusOr<bool> IsUnchanged(server::Call& call, const v1::Rollout& rollout);

// `members` are from MembersOf.
absl::Status TakeStep(server::Call& call, v1::Rollout& rollout, std::span<const Member> members);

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

// The list's unfinished rollouts that a person's change has to wait for. Autopilot's is none of
// them: DisplaceAutopilot cancels it, and autopilot then starts afresh from the changed list.
absl::StatusOr<std::vector<v1::Rollout>> RolloutsAhead(server::Call& call, const std::string& list);
absl::Status DisplaceAutopilot(server::Call& call, const std::string& list);

}  // namespace secateur::rollout
