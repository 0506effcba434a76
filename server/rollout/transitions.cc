#include "server/rollout/transitions.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/store.h"
#include "server/rollout/webhook.h"
#include "server/store/lists.h"
#include "server/store/settings.h"
#include "server/tools/guard.h"

namespace secateur::rollout {
namespace {

using server::Call;

constexpr const char* kHalted = "the fleet was halted";

std::optional<v1::ListRevision> AsRevision(const v1::ToolList& list) {
  if (list.name().empty()) return std::nullopt;
  v1::ListRevision revision;
  *revision.mutable_list() = list;
  return revision;
}

Change ChangeOf(const v1::Rollout& rollout) { return {rollout.before(), rollout.after()}; }

absl::Status Record(Call& call, v1::Rollout& rollout, std::string_view event,
                    const std::string& what) {
  RETURN_IF_ERROR(Save(call.db, rollout));
  RETURN_IF_ERROR(call.Audit(fmt::format("rollout.{}", event), rollout.list(),
                             fmt::format("rollout {} {}", rollout.id(), what)));
  return QueueNotice(call.db, rollout, event,
                     fmt::format("Rollout {} of list {} {}", rollout.id(), rollout.list(), what),
                     call.now);
}

absl::Status Rebase(v1::Rollout& rollout, const std::optional<v1::ListRevision>& base) {
  rollout.clear_before();
  if (base) *rollout.mutable_before() = base->list();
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

absl::Status AddRevision(Call& call, v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   server::AddRevision(call.db, rollout.after(), rollout.author(), call.now,
                                       fmt::format("rollout {}", rollout.id())));
  *rollout.mutable_after() = revision.list();
  rollout.add_revisions(revision.list().revision());
  return absl::OkStatus();
}

absl::Status PutInForce(Call& call, v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, rollout.list()));
  // An addition to `keep` has overtaken it, and the history should end with what is in force.
  if (current && current->list().revision() > rollout.after().revision()) {
    RETURN_IF_ERROR(AddRevision(call, rollout));
  }
  ASSIGN_OR_RETURN(const v1::ListRevision revision,
                   server::GetRevision(call.db, rollout.list(), rollout.after().revision()));
  return server::PutInForce(call.db, revision, call.now);
}

absl::Status StartNext(Call& call, const v1::Rollout& ended) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> queue, Unfinished(call.db, ended.list()));
  if (queue.empty() || queue.front().state() != v1::ROLLOUT_STATE_QUEUED) return absl::OkStatus();
  v1::Rollout& next = queue.front();
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, next.list()));
  if (const absl::Status rebased = Rebase(next, current); !rebased.ok()) {
    return Stop(call, next, v1::ROLLOUT_STATE_CANCELLED, std::string(Message(rebased)));
  }
  next.set_state(v1::ROLLOUT_STATE_SCHEDULED);
  RETURN_IF_ERROR(Record(call, next, "dequeue", "is next: " + Join(Differences(next))));
  if (ended.state() == v1::ROLLOUT_STATE_DONE || !Repeats(ChangeOf(ended), ChangeOf(next))) {
    return absl::OkStatus();
  }
  return Pause(call, next, fmt::format("it repeats what rollout {} took back", ended.id()));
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
  ASSIGN_OR_RETURN(const auto current, server::ListInForce(call.db, patch.name()));
  RETURN_IF_ERROR(Rebase(rollout, ahead.empty() ? current : AsRevision(ahead.back().after())));
  RETURN_IF_ERROR(CheckSelectors(call, rollout, schedule));
  ASSIGN_OR_RETURN(const server::Settings settings, server::GetSettings(call.db));
  if (settings.halt != v1::HALT_UNSPECIFIED) {
    rollout.set_paused(true);
    rollout.set_reason(kHalted);
  }
  return rollout;
}

absl::Status GuardTools(Call& call, const v1::Rollout& rollout) {
  return tools::GuardCalledTools(call, rollout.before(), rollout.after());
}

absl::Status Start(Call& call, v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> stopped, Stopped(call.db, rollout.list()));
  for (v1::Rollout& earlier : stopped) {
    earlier.set_retried(Repeats(ChangeOf(earlier), ChangeOf(rollout)));
    if (earlier.retried()) RETURN_IF_ERROR(Save(call.db, earlier));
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
  return due ? TakeStep(call, rollout, schedule) : absl::OkStatus();
}

absl::Status TakeStep(Call& call, v1::Rollout& rollout, const Schedule& schedule) {
  ASSIGN_OR_RETURN(const std::vector<Member> members, MembersOf(call, rollout));
  if (rollout.revisions().empty()) RETURN_IF_ERROR(AddRevision(call, rollout));
  Advance(rollout, schedule, members, call.now);
  if (IsFinished(rollout)) {
    RETURN_IF_ERROR(PutInForce(call, rollout));
    RETURN_IF_ERROR(
        Record(call, rollout, "finish",
               fmt::format("is done: revision {} is in force", rollout.after().revision())));
    return StartNext(call, rollout);
  }
  RETURN_IF_ERROR(server::MarkChanged(call.db).status());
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
  rollout.set_reason(reason);
  *rollout.mutable_end_time() = rpc::ToTimestamp(call.now);
  RETURN_IF_ERROR(server::MarkChanged(call.db).status());
  RETURN_IF_ERROR(state == v1::ROLLOUT_STATE_CANCELLED
                      ? Record(call, rollout, "cancel", "was cancelled: " + reason)
                      : Record(call, rollout, "rollback", "was rolled back: " + reason));
  return StartNext(call, rollout);
}

absl::Status Pause(Call& call, v1::Rollout& rollout, const std::string& reason) {
  if (rollout.paused()) return Save(call.db, rollout);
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
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, Unfinished(call.db, ""));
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
  if (rollout.has_before()) {
    ASSIGN_OR_RETURN(*rollout.mutable_before(), rules::Patched(rollout.before(), addition));
  }
  ASSIGN_OR_RETURN(*rollout.mutable_after(), rules::Patched(rollout.after(), addition));
  if (!rollout.revisions().empty()) {
    RETURN_IF_ERROR(AddRevision(call, rollout));
    RETURN_IF_ERROR(server::MarkChanged(call.db).status());
  }
  return Record(call, rollout, "keep", "now also keeps " + Join(names));
}

absl::StatusOr<std::vector<server::StagedRevision>> LoadStaged(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts, Unfinished(db, ""));
  std::vector<server::StagedRevision> staged;
  for (const v1::Rollout& rollout : rollouts) {
    if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) continue;
    ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
    ASSIGN_OR_RETURN(v1::ListRevision revision,
                     server::GetRevision(db, rollout.list(), rollout.after().revision()));
    staged.push_back({std::move(revision), [rollout, schedule](const server::Host& host) {
                        const Cohort cohort = CohortOf(rollout, schedule);
                        if (cohort.Enforces(host.id, host.labels))
                          return server::Exposure::kApplied;
                        return cohort.Observes() ? server::Exposure::kObserved
                                                 : server::Exposure::kNone;
                      }});
  }
  return staged;
}

}  // namespace secateur::rollout
