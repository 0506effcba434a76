#include "server/rollout/driver.h"

#include <algorithm>
#include <utility>

#include <absl/time/clock.h>

#include "common/system/log.h"
#include "server/rollout/figures.h"
#include "server/rollout/plan/machine.h"
#include "server/rollout/store.h"
#include "server/rollout/transitions.h"
#include "server/rollout/webhook.h"

namespace secateur::rollout {
namespace {

constexpr const char* kActor = "scheduler";
constexpr absl::Duration kTickInterval = absl::Milliseconds(250);
// Figures are read again after a second, or after this many times as long as reading them took.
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

Driver::Driver(const server::Api& api, sql::Database& database, const server::FleetPolicy& fleet,
               Clock clock)
    : api_(api),
      database_(database),
      fleet_(fleet),
      clock_(std::move(clock)),
      start_time_(clock_()) {}

absl::Status Driver::Tick() {
  std::vector<int64_t> due;
  absl::Status outcome;
  const absl::Status read = database_.Read([&](sql::Connection& db) -> absl::Status {
    server::Call call{db, fleet_, clock_(), kActor};
    ASSIGN_OR_RETURN(const std::vector<v1::Rollout> rollouts, Unfinished(db, ""));
    std::erase_if(cached_figures_, [&](const auto& cached) {
      return std::ranges::count(rollouts, cached.first, &v1::Rollout::id) == 0;
    });
    for (const v1::Rollout& rollout : rollouts) {
      const absl::StatusOr<bool> seems_due = SeemsDue(call, rollout);
      outcome.Update(seems_due.status());
      if (seems_due.value_or(false)) due.push_back(rollout.id());
    }
    return absl::OkStatus();
  });
  // Hosts have figures to catch up with after the database was away, as after a restart.
  if (!read.ok()) start_time_ = clock_();
  outcome.Update(read);
  for (const int64_t id : due) {
    cached_figures_.erase(id);
    outcome.Update(api_.Act(kActor, [&](server::Call& call) { return Move(call, id); }));
  }
  return outcome;
}

absl::StatusOr<bool> Driver::SeemsDue(server::Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout.plan()));
  CachedFigures& cached = cached_figures_[rollout.id()];
  if (call.now >= cached.stale_time) {
    const absl::Time began = absl::Now();
    ASSIGN_OR_RETURN(cached.figures, GatherFigures(call, rollout, schedule, start_time_));
    cached.stale_time = call.now + std::max(absl::Seconds(1), kRestRatio * (absl::Now() - began));
  }
  return Decide(rollout, schedule, call.now, cached.figures).action != Decision::Action::kWait;
}

absl::Status Driver::Move(server::Call& call, int64_t id) {
  ASSIGN_OR_RETURN(std::optional<v1::Rollout> rollout, FindRollout(call.db, id));
  if (!rollout || IsFinished(*rollout)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Schedule schedule, ParseSchedule(rollout->plan()));
  ASSIGN_OR_RETURN(const v1::GateFigures figures,
                   GatherFigures(call, *rollout, schedule, start_time_));
  const Decision decision = Decide(*rollout, schedule, call.now, figures);
  if (decision.action == Decision::Action::kWait) return absl::OkStatus();
  if (decision.action == Decision::Action::kAdvance) return TakeStep(call, *rollout, schedule);
  return Stop(call, *rollout, v1::ROLLOUT_STATE_ROLLED_BACK, decision.reason);
}

Background::Background(const server::Api& api, sql::Database& database,
                       const server::FleetPolicy& fleet, const Clock& clock,
                       const std::string& webhook_url, std::function<bool()> clock_is_sound)
    : driver_(api, database, fleet, clock),
      driving_(Logged("rollouts", [this, clock_is_sound = std::move(clock_is_sound)] {
        return clock_is_sound() ? driver_.Tick() : absl::OkStatus();
      })) {
  if (webhook_url.empty()) return;
  sending_.Start(Logged("webhook", [this, &database, clock, webhook_url] {
    return SendNotices(database, webhook_url, clock, [this] { return sending_.stopping(); });
  }));
}

}  // namespace secateur::rollout
