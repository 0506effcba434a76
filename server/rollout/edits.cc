#include "server/rollout/edits.h"

#include <utility>

#include "common/base/status.h"
#include "common/base/text.h"
#include "server/lists/guard.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/transitions.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::rollout {
namespace {

using Note = std::optional<std::string>;
using Action = Reconciliation::Action;
using server::Call;

bool SamePlan(const v1::RolloutPlan& a, const v1::RolloutPlan& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

// Why the file's change must wait for a person, if it must.
absl::StatusOr<Note> HoldBack(Call& call, Change change, const v1::DeclaredList& declared) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> stopped,
                   server::StoppedRollouts(call.db, change.after.name()));
  for (const v1::Rollout& earlier : stopped) {
    if (earlier.by_autopilot()) continue;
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
absl::Status KeepAtOnce(Call& call, const std::string& list,
                        const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, server::UnfinishedRollouts(call.db, list));
  for (v1::Rollout& rollout : rollouts) RETURN_IF_ERROR(AlsoKeep(call, rollout, names));
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, list));
  if (!current || rollouts.empty() || !rollouts.front().has_before()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   server::AddRevision(call, rollouts.front().before(),
                                       {.author = call.actor,
                                        .note = "apply",
                                        .parent = current->list().revision(),
                                        .declared = true}));
  return server::PutInForce(call, revision);
}

// A list that exists only in a rollout counts as an empty one.
std::vector<std::string> KeptBy(Change change) {
  v1::ToolList before = change.before;
  before.set_name(change.name());
  return OnlyAddsToKeep(before, change.after);
}

std::string Objection(Change change, const std::vector<v1::Rollout>& ahead) {
  if (ahead.empty() || !KeptBy(change).empty()) return "";
  return fmt::format(
      "list {0} is in rollout {1}. Queue this change with `secateur rollout start {0} ...`, or "
      "first end that one with `secateur rollout cancel {0}`. `--also-keep TOOL` works at any time",
      change.name(), ahead.front().id());
}

void PlanDirectly(Change change, const std::vector<v1::Rollout>& ahead, Reconciliation& plan) {
  plan.note = Objection(change, ahead);
  plan.action = plan.note.empty() ? Action::kCommit : Action::kRefuse;
}

// Takes them out of `ahead`, with the file's later ones.
std::vector<v1::Rollout> TakeWithdrawn(std::vector<v1::Rollout>& ahead, Change change,
                                       const v1::DeclaredList& declared) {
  std::vector<v1::Rollout> withdrawn;
  for (v1::Rollout& rollout : std::exchange(ahead, {})) {
    const bool goes =
        withdrawn.empty() ? IsWithdrawn(rollout, change, declared) : rollout.declared();
    (goes ? withdrawn : ahead).push_back(std::move(rollout));
  }
  return withdrawn;
}

// "starts", or such as "cancels rollout 3 and queues".
std::string Verb(const Reconciliation& plan) {
  const char* verb = plan.proposal.state() == v1::ROLLOUT_STATE_QUEUED ? "queues" : "starts";
  if (plan.withdrawn.empty()) return verb;
  return fmt::format("cancels rollout {} and {}", plan.withdrawn.front().id(), verb);
}

}  // namespace

absl::StatusOr<std::string> ObjectionTo(Call& call, Change change) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> ahead, RolloutsAhead(call, change.name()));
  return Objection(change, ahead);
}

absl::Status CommitDirectly(Call& call, v1::ListChange& change, const server::DirectEdit& edit) {
  const Change lists{change.before(), change.after()};
  const std::vector<std::string> kept = KeptBy(lists);
  if (kept.empty()) RETURN_IF_ERROR(DisplaceAutopilot(call, lists.name()));
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts,
                   server::UnfinishedRollouts(call.db, lists.name()));
  for (v1::Rollout& rollout : rollouts) RETURN_IF_ERROR(AlsoKeep(call, rollout, kept));
  return server::Commit(call, change, edit);
}

absl::StatusOr<Reconciliation> Reconcile(Call& call, Change change,
                                         const v1::DeclaredList* declared) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> ahead, RolloutsAhead(call, change.name()));
  Reconciliation plan;
  if (declared != nullptr) plan.withdrawn = TakeWithdrawn(ahead, change, *declared);
  if (SameContents(change.before, change.after)) {
    if (!plan.withdrawn.empty()) {
      plan.note = fmt::format("cancels rollout {}", plan.withdrawn.front().id());
    }
    return plan;
  }
  if (declared == nullptr || !OnlyAddsToKeep(change.before, change.after).empty()) {
    PlanDirectly(change, ahead, plan);
    return plan;
  }
  if (!ahead.empty()) {
    plan.note = fmt::format("under way as rollout {}", ahead.back().id());
    if (SameContents(ahead.back().after(), change.after)) return plan;
    plan.kept = OnlyAddsToKeep(ahead.back().after(), change.after);
    if (!plan.kept.empty()) {
      plan.action = Action::kKeep;
      plan.note = fmt::format("keeps {} at once; the rest is {}", Join(plan.kept), plan.note);
      return plan;
    }
  }
  ASSIGN_OR_RETURN(const Note hold, HoldBack(call, change, *declared));
  if (hold) {
    plan.action = Action::kHoldBack;
    plan.note = *hold;
  } else if (declared->has_rollout()) {
    auto proposal = Propose(call, rules::WholePatch(change.after), declared->rollout(), ahead);
    RETURN_IF_ERROR(Within(fmt::format("list {}: rollout", change.name()), proposal.status()));
    plan.action = Action::kStartRollout;
    plan.proposal = *std::move(proposal);
    plan.proposal.set_declared(true);
    plan.note = Verb(plan) + " a rollout";
  } else {
    PlanDirectly(change, ahead, plan);
  }
  return plan;
}

absl::Status CarryOut(Call& call, Reconciliation& plan, v1::ListChange& change, bool force) {
  RETURN_IF_ERROR(server::Enforce(change.review(), force));
  RETURN_IF_ERROR(Withdraw(call, plan.withdrawn));
  if (plan.action == Action::kCommit) {
    return CommitDirectly(
        call, change, {.action = "list.apply", .note = "apply", .forced = force, .declared = true});
  }
  if (plan.action == Action::kKeep) return KeepAtOnce(call, change.after().name(), plan.kept);
  if (plan.action != Action::kStartRollout) return absl::OkStatus();
  const std::string verb = Verb(plan);
  RETURN_IF_ERROR(PassGuard(plan.proposal, change.review(), force));
  RETURN_IF_ERROR(Start(call, plan.proposal));
  change.set_note(fmt::format("{} rollout {}", verb, plan.proposal.id()));
  return absl::OkStatus();
}

}  // namespace secateur::rollout
