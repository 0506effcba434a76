#include "server/rollout/transitions.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "server/ledger/revision_log.h"
#include "server/lists/guard.h"
#include "server/lists/write.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/webhook.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"
#include "server/store/settings.h"

namespace secateur::rollout {
namespace {

using server::Call;

constexpr const char* kHalted = "the fleet was halted";

Change ChangeOf(const v1::Rollout& rollout) { return {rollout.before(), rollout.after()}; }

absl::Status Record(Call& call, v1::Rollout& rollout, std::string_view event,
                    const std::string& what) {
  RETURN_IF_ERROR(server::SaveRollout(call.db, rollout));
  RETURN_IF_ERROR(
      rollout.state() == v1::ROLLOUT_STATE_RUNNING
          ? server::FollowRevisions(call.db, rollout.id(), rollout.list(), !rollout.has_before())
          : server::UnfollowRevisions(call.db, rollout.id()));
  RETURN_IF_ERROR(call.Audit(fmt::format("rollout.{}", event), rollout.list(),
                             fmt::format("rollout {} {}", rollout.id(), what)));
  return QueueNotice(call.db, rollout, event,
                     fmt::format("Rollout {} of list {} {}", rollout.id(), rollout.list(), what),
                     call.now);
}

// `base` is the last of the rollouts ahead. With none, the list in force.
absl::Status Rebase(Call& call, v1::Rollout& rollout, const v1::Rollout* base) {
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, rollout.list()));
  rollout.clear_before();
  if (base != nullptr || current) {
    *rollout.mutable_before() = base != nullptr ? base->after() : current->list();
  }
  ASSIGN_OR_RETURN(*rollout.mutable_after(), rules::Patched(rollout.before(), rollout.patch()));
  if (!SameContents(rollout.before(), rollout.after())) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("this changes nothing in list {}; say what to change, such as --also-remove TOOL",
                  rollout.list()));
}

absl::Status CheckSelectors(Call& call, const v1::Rollout& rollout, const Schedule& schedule) {
  ASSIGN_OR_RETURN(const std::vector<Member> members, MembersOf(call, rollout));
  for (const Step& step : schedule.steps) {
    const auto matches = [&](const Member& member) { return step.selector.Matches(member.labels); };
    if (step.kind == Step::Kind::kSelector && std::ranges::none_of(members, matches)) {
      return Invalid(R"(step "{}" matches none of the list's hosts; see `secateur agents`)",
                     Printable(step.text));
    }
  }
  return absl::OkStatus();
}

absl::Status AddRevision(Call& call, v1::Rollout& rollout, const std::string& author,
                         int64_t parent) {
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   server::AddRevision(call, rollout.after(),
                                       {.author = author,
                                        .note = fmt::format("rollout {}", rollout.id()),
                                        .parent = parent,
                                        .rollout = rollout.id(),
                                        .declared = rollout.declared()}));
  *rollout.mutable_after() = revision.list();
  rollout.add_revisions(revision.list().revision());
  return absl::OkStatus();
}

// Makes a revision of the rollout's own change, in its author's name, unless it has one that is
// newer than the list in force. An addition to `keep` overtakes it, and the history should end with
// what is in force.
absl::Status AddOwnRevision(Call& call, v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, rollout.list()));
  const int64_t in_force = current ? current->list().revision() : 0;
  if (!rollout.revisions().empty() && rollout.after().revision() > in_force)
    return absl::OkStatus();
  return AddRevision(call, rollout, rollout.author(), in_force);
}

// Tells the hosts what a running rollout now gives them.
absl::Status Publish(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  if (!CohortOf(rollout, schedule).EnforcesAnywhere()) return call.Change().status();
  return server::Stage(call, rollout.after());
}

// Takes a rollout's revision away from the hosts again.
absl::Status Withdraw(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  return server::Unstage(call, rollout.after(), CohortOf(rollout, schedule).EnforcesAnywhere());
}

absl::Status PutInForce(Call& call, v1::Rollout& rollout) {
  RETURN_IF_ERROR(AddOwnRevision(call, rollout));
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   server::GetRevision(call.db, rollout.list(), rollout.after().revision()));
  RETURN_IF_ERROR(server::Unstage(call, rollout.after(), /*remember=*/false));
  return server::PutInForce(call, revision);
}

absl::Status StartNext(Call& call, const v1::Rollout& ended) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> queue,
                   server::UnfinishedRollouts(call.db, ended.list()));
  if (queue.empty() || queue.front().state() != v1::ROLLOUT_STATE_QUEUED) return absl::OkStatus();
  v1::Rollout& next = queue.front();
  if (const absl::Status rebased = Rebase(call, next, nullptr); !rebased.ok()) {
    return Stop(call, next, v1::ROLLOUT_STATE_CANCELLED, std::string(Message(rebased)));
  }
  next.set_state(v1::ROLLOUT_STATE_SCHEDULED);
  RETURN_IF_ERROR(Record(call, next, "dequeue", "is next: " + Join(Differences(next))));
  if (ended.state() == v1::ROLLOUT_STATE_DONE || !Repeats(ChangeOf(ended), ChangeOf(next))) {
    return absl::OkStatus();
  }
  return Pause(
      call, next,
      fmt::format("it repeats the change of rollout {}, which was rolled back", ended.id()));
}

}  // namespace

std::vector<std::string> Differences(const v1::Rollout& rollout) {
  return rules::DifferenceLines(rollout.before(), rollout.after());
}

absl::StatusOr<v1::Rollout> Propose(Call& call, const v1::ListPatch& patch,
                                    const v1::RolloutPlan& plan,
                                    const std::vector<v1::Rollout>& ahead) {
  if (ahead.size() > kMaxQueued) {
    return absl::ResourceExhaustedError(fmt::format(
        "list {} has {} rollouts queued, which is the limit", patch.name(), kMaxQueued));
  }
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(plan));
  ASSIGN_OR_RETURN(const absl::Time start, StartTime(plan, call.now));
  v1::Rollout rollout;
  rollout.set_list(patch.name());
  rollout.set_state(ahead.empty() ? v1::ROLLOUT_STATE_SCHEDULED : v1::ROLLOUT_STATE_QUEUED);
  rollout.set_author(call.actor);
  *rollout.mutable_plan() = plan;
  *rollout.mutable_patch() = patch;
  *rollout.mutable_create_time() = rpc::ToTimestamp(call.now);
  *rollout.mutable_start_time() = rpc::ToTimestamp(start);
  RETURN_IF_ERROR(Rebase(call, rollout, ahead.empty() ? nullptr : &ahead.back()));
  RETURN_IF_ERROR(CheckSelectors(call, rollout, schedule));
  ASSIGN_OR_RETURN(const server::Settings settings, server::GetSettings(call.db));
  if (settings.halt != v1::HALT_UNSPECIFIED) {
    rollout.set_paused(true);
    rollout.set_reason(kHalted);
  }
  return rollout;
}

absl::StatusOr<v1::Review> Guard(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(v1::Review review, server::GuardChange(call, ChangeOf(rollout),
                                                          {rollout.forced_tools().begin(),
                                                           rollout.forced_tools().end()}));
  int64_t allowed = rollout.id() == 0 ? 0 : rollout.plan().gates().max_calls();
  for (const v1::CalledTool& called : review.called()) {
    if (called.calls() > allowed) return review;
    allowed -= called.calls();
  }
  return v1::Review();
}

absl::Status PassGuard(v1::Rollout& rollout, const v1::Review& review, bool force) {
  RETURN_IF_ERROR(server::Enforce(review, force));
  for (const v1::CalledTool& called : review.called()) rollout.add_forced_tools(called.tool());
  rollout.set_needs_force(false);
  return absl::OkStatus();
}

absl::StatusOr<bool> IsUnchanged(Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const auto stored, server::FindRollout(call.db, rollout.id()));
  return stored && stored->SerializeAsString() == rollout.SerializeAsString();
}

absl::Status Hold(Call& call, v1::Rollout& rollout, const v1::Review& review) {
  rollout.set_needs_force(true);
  return Pause(call, rollout, "its hosts have called " + server::DescribeCalls(review));
}

absl::Status Start(Call& call, v1::Rollout& rollout) {
  RETURN_IF_ERROR(DisplaceAutopilot(call, rollout.list()));
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> stopped,
                   server::StoppedRollouts(call.db, rollout.list()));
  for (v1::Rollout& earlier : stopped) {
    earlier.set_retried(Repeats(ChangeOf(earlier), ChangeOf(rollout)));
    if (earlier.retried()) RETURN_IF_ERROR(server::SaveRollout(call.db, earlier));
  }
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  const absl::Time first = schedule.window.NextOpen(rpc::ToTime(rollout.start_time()));
  const std::string when = rollout.state() == v1::ROLLOUT_STATE_QUEUED
                               ? "queued"
                               : "scheduled for " + FormatLocal(first, schedule.zone);
  RETURN_IF_ERROR(
      Record(call, rollout, "start",
             fmt::format("was {} by {}: {}", when, call.actor, Join(Differences(rollout)))));
  const bool due = Decide(rollout, schedule, call.now, {}).action == Decision::Action::kAdvance;
  if (!due) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Member> members, MembersOf(call, rollout));
  return TakeStep(call, rollout, members);
}

absl::Status TakeStep(Call& call, v1::Rollout& rollout, std::span<const Member> members) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  if (rollout.revisions().empty()) RETURN_IF_ERROR(AddOwnRevision(call, rollout));
  Advance(rollout, schedule, members, call.now);
  if (IsFinished(rollout)) {
    RETURN_IF_ERROR(PutInForce(call, rollout));
    RETURN_IF_ERROR(
        Record(call, rollout, "finish",
               fmt::format("is done: revision {} is in force", rollout.after().revision())));
    return StartNext(call, rollout);
  }
  RETURN_IF_ERROR(Publish(call, rollout));
  const int number = rollout.step_times_size();
  const Step& step = schedule.steps[number - 1];
  const bool approval = step.kind == Step::Kind::kApprove;
  return Record(
      call, rollout, "step",
      fmt::format("began step {} of {}, {}, {}", number, schedule.steps.size(), step.text,
                  approval ? "and waits for `secateur rollout promote`"
                           : fmt::format("on {} of {} hosts", rollout.step_hosts(number - 1),
                                         members.size())));
}

absl::Status Stop(Call& call, v1::Rollout& rollout, v1::RolloutState state,
                  const std::string& reason) {
  rollout.set_state(state);
  rollout.set_paused(false);
  rollout.set_needs_force(false);
  rollout.set_reason(reason);
  *rollout.mutable_end_time() = rpc::ToTimestamp(call.now);
  if (!rollout.revisions().empty()) RETURN_IF_ERROR(Withdraw(call, rollout));
  RETURN_IF_ERROR(state == v1::ROLLOUT_STATE_CANCELLED
                      ? Record(call, rollout, "cancel", "was cancelled: " + reason)
                      : Record(call, rollout, "rollback", "was rolled back: " + reason));
  return StartNext(call, rollout);
}

absl::Status Pause(Call& call, v1::Rollout& rollout, const std::string& reason) {
  if (rollout.paused()) return server::SaveRollout(call.db, rollout);
  rollout.set_paused(true);
  rollout.set_reason(reason);
  return Record(call, rollout, "pause", "is paused: " + reason);
}

absl::Status Resume(Call& call, v1::Rollout& rollout) {
  if (!rollout.paused()) return absl::OkStatus();
  if (rollout.halted()) *rollout.mutable_bake_start_time() = rpc::ToTimestamp(call.now);
  rollout.set_paused(false);
  rollout.set_halted(false);
  rollout.clear_reason();
  return Record(call, rollout, "resume", "was resumed by " + call.actor);
}

absl::Status PauseForHalt(Call& call) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, server::UnfinishedRollouts(call.db, ""));
  for (v1::Rollout& rollout : rollouts) {
    rollout.set_halted(rollout.state() == v1::ROLLOUT_STATE_RUNNING);
    RETURN_IF_ERROR(Pause(call, rollout, kHalted));
  }
  return absl::OkStatus();
}

absl::Status AlsoKeep(Call& call, v1::Rollout& rollout, const std::vector<std::string>& names) {
  v1::ListPatch addition;
  addition.set_name(rollout.list());
  addition.mutable_also_keep()->Assign(names.begin(), names.end());
  rollout.mutable_patch()->MergeFrom(addition);
  const int64_t parent = rollout.after().revision();
  if (rollout.has_before()) {
    ASSIGN_OR_RETURN(*rollout.mutable_before(), rules::Patched(rollout.before(), addition));
  }
  ASSIGN_OR_RETURN(*rollout.mutable_after(), rules::Patched(rollout.after(), addition));
  if (!rollout.revisions().empty()) {
    RETURN_IF_ERROR(AddRevision(call, rollout, call.actor, parent));
    RETURN_IF_ERROR(Publish(call, rollout));
  }
  return Record(call, rollout, "keep", "now also keeps " + Join(names));
}

absl::StatusOr<std::vector<v1::Rollout>> RolloutsAhead(Call& call, const std::string& list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> ahead, server::UnfinishedRollouts(call.db, list));
  std::erase_if(ahead, [](const v1::Rollout& rollout) { return rollout.by_autopilot(); });
  return ahead;
}

absl::Status DisplaceAutopilot(Call& call, const std::string& list) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, server::UnfinishedRollouts(call.db, list));
  // It starts only when no other is unfinished, so it is always the first.
  if (rollouts.empty() || !rollouts.front().by_autopilot()) return absl::OkStatus();
  RETURN_IF_ERROR(Stop(call, rollouts.front(), v1::ROLLOUT_STATE_CANCELLED,
                       "it was replaced by a change from " + call.actor));
  ASSIGN_OR_RETURN(std::optional<v1::Autopilot> autopilot, server::FindAutopilot(call.db, list));
  if (!autopilot) return absl::OkStatus();
  *autopilot->mutable_next_run_time() = rpc::ToTimestamp(call.now);
  return server::SaveAutopilot(call.db, *autopilot);
}

}  // namespace secateur::rollout
