#include "server/rollout/edits.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "secateur/v1/admin_lists.pb.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/store.h"
#include "server/rollout/transitions.h"
#include "server/store/lists.h"

namespace secateur::rollout {
namespace {

using Note = std::optional<std::string>;
using server::Call;

bool SamePlan(const v1::RolloutPlan& a, const v1::RolloutPlan& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

// Why the file's change must wait for a person, if it must.
absl::StatusOr<Note> Hold(Call& call, Change change, const v1::DeclaredList& declared) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> stopped, Stopped(call.db, change.after.name()));
  for (const v1::Rollout& earlier : stopped) {
    const bool by_gate = earlier.state() == v1::ROLLOUT_STATE_ROLLED_BACK;
    const bool same_entry = earlier.declared() && declared.has_rollout() &&
                            SamePlan(earlier.plan(), declared.rollout());
    if ((by_gate || same_entry) && Repeats({earlier.before(), earlier.after()}, change)) {
      return fmt::format(
          "held back: rollout {0} of this change was {1} ({2}). Change the file, or try again with "
          "`secateur rollout resume {0}`",
          earlier.id(), by_gate ? "rolled back" : "cancelled", earlier.reason());
    }
  }
  return std::nullopt;
}

// Cancels from the back, so that none of them gets a turn on the way.
absl::Status Withdraw(Call& call, std::vector<v1::Rollout>& rollouts) {
  for (auto rollout = rollouts.rbegin(); rollout != rollouts.rend(); ++rollout) {
    rollout->set_declared(false);
    RETURN_IF_ERROR(Stop(call, *rollout, v1::ROLLOUT_STATE_CANCELLED,
                         "the fleet's file no longer asks for it"));
  }
  return absl::OkStatus();
}

// Whether the file takes back some of what an earlier one set going, or moves its time.
bool IsWithdrawn(const v1::Rollout& rollout, Change change, const v1::DeclaredList& declared) {
  if (!rollout.declared()) return false;
  if (!Includes(change.after, {rollout.before(), rollout.after()})) return true;
  return rollout.step_times().empty() && declared.has_rollout() &&
         SameContents(rollout.after(), change.after) &&
         !SamePlan(rollout.plan(), declared.rollout());
}

// Adding to `keep` never waits: it goes into the list in force and into each rollout.
absl::Status KeepAtOnce(Call& call, std::vector<v1::Rollout>& rollouts,
                        const std::vector<std::string>& names) {
  for (v1::Rollout& rollout : rollouts) RETURN_IF_ERROR(AlsoKeep(call, rollout, names));
  if (!rollouts.front().has_before()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const v1::ListRevision revision,
      server::AddRevision(call.db, rollouts.front().before(), call.actor, call.now, "apply"));
  return server::PutInForce(call.db, revision, call.now);
}

}  // namespace

absl::Status GuardEdit(Call& call, const server::ListEdit& edit) {
  const v1::ListChange& change = edit.change;
  const std::string& list = (change.has_after() ? change.after() : change.before()).name();
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, Unfinished(call.db, list));
  if (rollouts.empty()) return absl::OkStatus();
  v1::ToolList before = change.before();
  before.set_name(list);
  const std::vector<std::string> kept = OnlyAddsToKeep(before, change.after());
  if (kept.empty()) {
    return absl::FailedPreconditionError(fmt::format(
        "list {0} is in rollout {1}. Queue this change with `secateur rollout start {0} ...`, or "
        "first end that one with `secateur rollout cancel {0}`. `--also-keep TOOL` works at any "
        "time",
        list, rollouts.front().id()));
  }
  for (v1::Rollout& rollout : rollouts) RETURN_IF_ERROR(AlsoKeep(call, rollout, kept));
  return absl::OkStatus();
}

absl::StatusOr<Note> TakeOver(Call& call, const server::ListEdit& edit,
                              const v1::DeclaredList& declared, bool dry_run) {
  const Change change{edit.change.before(), edit.change.after()};
  const std::string& list = change.after.name();
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> ahead, Unfinished(call.db, list));
  const auto first_withdrawn = std::ranges::find_if(
      ahead, [&](const v1::Rollout& rollout) { return IsWithdrawn(rollout, change, declared); });
  const auto stay = std::stable_partition(first_withdrawn, ahead.end(),
                                          [](const v1::Rollout& each) { return !each.declared(); });
  std::vector<v1::Rollout> withdrawn(stay, ahead.end());
  ahead.erase(stay, ahead.end());
  if (!dry_run) {
    RETURN_IF_ERROR(Withdraw(call, withdrawn));
    ASSIGN_OR_RETURN(ahead, Unfinished(call.db, list));
  }
  const std::string cancels =
      withdrawn.empty() ? "" : fmt::format("cancels rollout {}", withdrawn.front().id());

  if (SameContents(change.before, change.after)) return cancels.empty() ? Note() : cancels;
  if (!OnlyAddsToKeep(change.before, change.after).empty()) return std::nullopt;
  if (!ahead.empty()) {
    const v1::Rollout& last = ahead.back();
    std::string under_way = fmt::format("under way as rollout {}", last.id());
    if (SameContents(last.after(), change.after)) return under_way;
    if (const auto kept = OnlyAddsToKeep(last.after(), change.after); !kept.empty()) {
      if (!dry_run) RETURN_IF_ERROR(KeepAtOnce(call, ahead, kept));
      return fmt::format("keeps {} at once; the rest is {}", Join(kept), under_way);
    }
  }
  ASSIGN_OR_RETURN(Note hold, Hold(call, change, declared));
  if (hold || !declared.has_rollout()) return hold;

  absl::StatusOr<v1::Rollout> rollout =
      Propose(call, rules::WholePatch(change.after), declared.rollout(), ahead);
  RETURN_IF_ERROR(Within(fmt::format("list {}: rollout", list), rollout.status()));
  rollout->set_declared(true);
  const std::string verb = fmt::format("{}{}{}", cancels, cancels.empty() ? "" : " and ",
                                       ahead.empty() ? "starts" : "queues");
  if (dry_run) return verb + " a rollout";
  if (!edit.force) RETURN_IF_ERROR(GuardTools(call, *rollout));
  RETURN_IF_ERROR(Start(call, *rollout));
  return fmt::format("{} rollout {}", verb, rollout->id());
}

}  // namespace secateur::rollout
