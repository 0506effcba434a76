#pragma once

#include <optional>
#include <string>
#include <vector>

#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"
#include "server/lists/write.h"

// How `lists set` and `apply` get along with a list's rollouts.
namespace secateur::rollout {

// Why the list cannot be changed at once, or nothing. While it has an unfinished rollout it can
// only gain entries in `keep`.
absl::StatusOr<std::string> ObjectionTo(server::Call& call, rules::Change change);

// Makes a change that has met no objection, and carries an addition to `keep` into the rollouts.
absl::Status CommitDirectly(server::Call& call, v1::ListChange& change,
                            const server::DirectEdit& edit);

// What it takes to make a list and its rollouts agree with its entry in the fleet's file.
struct Reconciliation {
  enum class Action {
    kNothing,
    kCommit,
    // The list is in a rollout which the file did not start.
    kRefuse,
    // A gate or a person has taken this change back.
    kHoldBack,
    // The file adds to `keep`, and a rollout is bringing in the rest.
    kKeep,
    kStartRollout,
  };

  Action action = Action::kNothing;
  // Rollouts that the file no longer asks for, which are cancelled first.
  std::vector<v1::Rollout> withdrawn;
  std::vector<std::string> kept;
  v1::Rollout proposal;
  // What happens in place of a plain change, or why it is refused.
  std::string note;
};

// Stores nothing. Null `declared` stands for a list that the file lacks.
absl::StatusOr<Reconciliation> Reconcile(server::Call& call, rules::Change change,
                                         const v1::DeclaredList* declared);

// `change` has been reviewed, and the review is in it.
absl::Status CarryOut(server::Call& call, Reconciliation& plan, v1::ListChange& change, bool force);

}  // namespace secateur::rollout
