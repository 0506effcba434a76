#include "server/lists/history.h"

#include <map>

#include "common/base/status.h"
#include "common/rules/list_patch.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::server {
namespace {

// What a rollout knows of one of its revisions.
struct Staging {
  int64_t rollout = 0;
  v1::RevisionState state = v1::REVISION_STATE_REPLACED;
  // The rollout's revision before it, if that is what it was made from.
  int64_t previous = 0;
};

v1::RevisionState StateIn(const v1::Rollout& rollout) {
  switch (rollout.state()) {
    case v1::ROLLOUT_STATE_DONE:
      return v1::REVISION_STATE_REPLACED;
    case v1::ROLLOUT_STATE_ROLLED_BACK:
      return v1::REVISION_STATE_ROLLED_BACK;
    case v1::ROLLOUT_STATE_CANCELLED:
      return v1::REVISION_STATE_CANCELLED;
    default:
      return v1::REVISION_STATE_STAGED;
  }
}

// By revision.
absl::StatusOr<std::map<int64_t, Staging>> StagingsOf(sql::Connection& db,
                                                      const std::string& list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, FinishedRollouts(db, list, INT32_MAX));
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> unfinished, UnfinishedRollouts(db, list));
  rollouts.insert(rollouts.end(), unfinished.begin(), unfinished.end());
  std::map<int64_t, Staging> stagings;
  for (const v1::Rollout& rollout : rollouts) {
    for (int64_t previous = 0; const int64_t revision : rollout.revisions()) {
      const bool put_in_force =
          rollout.state() == v1::ROLLOUT_STATE_DONE && revision == rollout.after().revision();
      stagings[revision] = {rollout.id(), StateIn(rollout), put_in_force ? 0 : previous};
      previous = revision;
    }
  }
  return stagings;
}

}  // namespace

absl::Status Annotate(sql::Connection& db, std::span<v1::ListRevision> revisions) {
  if (revisions.empty()) return absl::OkStatus();
  const std::string name = revisions.front().list().name();
  ASSIGN_OR_RETURN(auto stagings, StagingsOf(db, name));
  ASSIGN_OR_RETURN(const std::optional<int64_t> in_force, LastInForceBelow(db, name, INT64_MAX));
  const v1::ToolList none;
  for (v1::ListRevision& revision : revisions) {
    const int64_t number = revision.list().revision();
    const Staging& staging = stagings[number];
    revision.set_rollout(staging.rollout);
    revision.set_state(number == in_force ? v1::REVISION_STATE_IN_FORCE : staging.state);
    if (!revision.has_parent()) {
      ASSIGN_OR_RETURN(const std::optional<int64_t> last, LastInForceBelow(db, name, number));
      revision.set_parent(staging.previous > 0 ? staging.previous : last.value_or(0));
    }
    v1::ListRevision parent;
    if (revision.parent() > 0) {
      ASSIGN_OR_RETURN(parent, GetRevision(db, name, revision.parent()));
    }
    for (std::string& line : rules::DifferenceLines(parent.deleted() ? none : parent.list(),
                                                    revision.deleted() ? none : revision.list())) {
      revision.add_differences(std::move(line));
    }
  }
  return absl::OkStatus();
}

}  // namespace secateur::server
