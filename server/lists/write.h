#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/rules/list_patch.h"
#include "secateur/v1/list_edit.pb.h"
#include "server/fleet/call.h"

// The one way in which a list's revisions are made and reach hosts, for direct edits and rollouts
// alike. All that one call does becomes visible to hosts as one change.
namespace secateur::server {

// Where a revision comes from.
struct Provenance {
  std::string author;
  std::string note;
  // As in ListRevision.
  int64_t parent = 0;
  int64_t rollout = 0;
  bool declared = false;
};

// Stores `list` under its next revision number. No host gets it yet.
absl::StatusOr<v1::ListRevision> AddRevision(Call& call, const v1::ToolList& list,
                                             const Provenance& provenance, bool deleted = false);

// Gives a stored revision to every host.
absl::Status PutInForce(Call& call, const v1::ListRevision& revision);

// Records that a rollout has some hosts enforce that stored revision, in place of any that it
// staged before.
absl::Status Stage(Call& call, const v1::ToolList& list);

// Records that the rollout has ended. With `remember`, `list` counts as having been staged until
// now, which 0.1.0 did not record.
absl::Status Unstage(Call& call, const v1::ToolList& list, bool remember);

struct DirectEdit {
  // For the audit log, such as "list.set".
  std::string_view action;
  std::string note;
  bool forced = false;
  bool declared = false;
};

// Puts `change` in force at once in the caller's name, and gives it its revision number.
absl::Status Commit(Call& call, v1::ListChange& change, const DirectEdit& edit);

// Refuses changes after which the fleet's lists would not fit in a config. What rollouts will bring
// counts from their start. A change that makes nothing larger always passes, and additions to
// `keep` have room of their own.
absl::Status CheckSize(Call& call, std::span<const rules::Change> direct,
                       std::span<const rules::Change> rolled_out = {});

}  // namespace secateur::server
