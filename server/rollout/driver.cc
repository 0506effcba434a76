#include "server/rollout/driver.h"

#include <algorithm>
#include <utility>

#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/system/log.h"
#include "server/rollout/autopilot.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/transitions.h"
#include "server/rollout/webhook.h"
#include "server/store/rollouts.h"

namespace secateur::rollout {
namespace {

constexpr const char* kActor = "scheduler";
constexpr absl::Duration kTickInterval = absl::Milliseconds(250);
// Figures are read again after a second. If the reading left no sums that would make the next one
// quicker, the rest is at least this many times as long as it took.
constexpr int kRestRatio = 20;

// Runs `work` at each tick, and logs a failure unless it is the same as the last time.
Worker::Step Logged(const char* what, std::function<absl::Status()> work) {
  return [what, work = std::move(work), last = absl::Status()]() mutable {
    const absl::Status status = work();
    if (std::exchange(last, status) != status && !status.ok()) {
      log::Error("{}: {}", what, Message(status));
    }
    return kTickInterval;
  };
}

}  // namespace

Driver::Driver(sql::Database& database, const server::FleetPolicy& fleet, Clock clock,
               std::function<void()> on_write)
    : database_(database),
      fleet_(fleet),
      clock_(std::move(clock)),
      on_write_(std::move(on_write)),
      start_time_(clock_()) {}

absl::Status Driver::Tick() {
  std::vector<Move> moves;
  std::vector<server::StoredSums> sums;
  std::vector<v1::Autopilot> autopilots;
  absl::Status outcome;
  const absl::Status read = database_.Read([&](sql::Connection& db) -> absl::Status {
    server::Call call{db, fleet_, clock_(), kActor};
    ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts, server::UnfinishedRollouts(db, ""));
    std::erase_if(cached_figures_, [&](const auto& cached) {
      return std::ranges::count(rollouts, cached.first, &v1::Rollout::id) == 0;
    });
    for (const v1::Rollout& rollout : rollouts) {
      absl::StatusOr<std::optional<Move>> move = Consider(call, rollout, sums);
      outcome.Update(move.status());
      if (move.ok() && move->has_value()) moves.push_back(std::move(**move));
    }
    ASSIGN_OR_RETURN(autopilots, server::Autopilots(db));
    return absl::OkStatus();
  });
  // Hosts have figures to catch up with after the database was away, as after a restart.
  if (!read.ok()) start_time_ = clock_();
  outcome.Update(read);
  for (Move& move : moves) {
    cached_figures_.erase(move.rollout.id());
    outcome.Update(Write(kActor, [&](server::Call& call) { return Make(call, move); }));
  }
  for (const server::StoredSums& each : sums) {
    outcome.Update(
        database_.WriteAlongside([&](sql::Connection& db) { return server::SaveSums(db, each); }));
  }
  for (const v1::Autopilot& autopilot : autopilots) outcome.Update(Run(autopilot));
  return outcome;
}

absl::Status Driver::Run(const v1::Autopilot& autopilot) {
  if (clock_() < rpc::ToTime(autopilot.next_run_time())) return absl::OkStatus();
  std::optional<AutopilotRun> run;
  RETURN_IF_ERROR(database_.Read([&](sql::Connection& db) -> absl::Status {
    server::Call call{db, fleet_, clock_(), kAutopilot};
    ASSIGN_OR_RETURN(run, PlanRun(call, autopilot));
    return absl::OkStatus();
  }));
  if (!run) return absl::OkStatus();
  return Write(kAutopilot, [&](server::Call& call) { return CarryOut(call, *run); });
}

absl::StatusOr<std::optional<Driver::Move>> Driver::Consider(
    server::Call& call, const v1::Rollout& rollout, std::vector<server::StoredSums>& to_save) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  CachedFigures& cached = cached_figures_[rollout.id()];
  const auto decide = [&] { return Decide(rollout, schedule, call.now, cached.figures); };
  if (call.now < cached.stale_time && decide().action == Decision::Action::kWait) {
    return std::nullopt;
  }
  const absl::Time began = absl::Now();
  const size_t saved = to_save.size();
  ASSIGN_OR_RETURN(cached.figures, GatherFigures(call, rollout, schedule, start_time_, &to_save));
  const absl::Duration took = to_save.size() > saved ? absl::ZeroDuration() : absl::Now() - began;
  cached.stale_time = call.now + std::max(absl::Seconds(1), kRestRatio * took);
  const Decision decision = decide();
  if (decision.action == Decision::Action::kWait) return std::nullopt;
  Move move{rollout, decision};
  if (decision.action == Decision::Action::kAdvance) {
    ASSIGN_OR_RETURN(move.review, Guard(call, rollout));
    ASSIGN_OR_RETURN(move.members, MembersOf(call, rollout));
  }
  return move;
}

absl::Status Driver::Make(server::Call& call, Move& move) {
  ASSIGN_OR_RETURN(const bool unchanged, IsUnchanged(call, move.rollout));
  if (!unchanged) return absl::OkStatus();
  if (move.decision.action == Decision::Action::kRollBack) {
    return Stop(call, move.rollout, v1::ROLLOUT_STATE_ROLLED_BACK, move.decision.reason);
  }
  if (move.review.needs_force()) return Hold(call, move.rollout, move.review);
  return TakeStep(call, move.rollout, move.members);
}

absl::Status Driver::Write(const char* actor, absl::FunctionRef<absl::Status(server::Call&)> work) {
  RETURN_IF_ERROR(database_.Write([&](sql::Connection& db) {
    server::Call call{db, fleet_, clock_(), actor};
    return work(call);
  }));
  on_write_();
  return absl::OkStatus();
}

Background::Background(sql::Database& database, const server::FleetPolicy& fleet,
                       const Clock& clock, std::function<void()> on_write,
                       const std::string& webhook_url, std::function<bool()> clock_is_sound)
    : driver_(database, fleet, clock, std::move(on_write)),
      driving_(Logged("rollouts", [this, clock_is_sound = std::move(clock_is_sound)] {
        return clock_is_sound() ? driver_.Tick() : absl::OkStatus();
      })) {
  if (webhook_url.empty()) return;
  sending_.Start(Logged("webhook", [this, &database, clock, webhook_url] {
    return SendNotices(database, webhook_url, clock, [this] { return sending_.stopping(); });
  }));
}

}  // namespace secateur::rollout
