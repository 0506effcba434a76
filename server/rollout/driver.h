#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "common/system/worker.h"
#include "secateur/v1/autopilot.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"
#include "server/ledger/revision_log.h"
#include "server/rollout/plan/machine.h"

namespace secateur::rollout {

// Moves rollouts on, stores their gates' sums, and runs the autopilots. Figures are read and
// weighed outside the write lock. Any number of drivers may share a database: a move is made only
// if its rollout is still as it was read. Not thread-safe. It borrows the database and the policy.
class Driver {
 public:
  // `on_write` runs after each committed change.
  Driver(
      sql::Database& database, const server::FleetPolicy& fleet, Clock clock,
      std::function<void()> on_write = [] {});

  // Makes at most one move for each rollout.
  absl::Status Tick();

 private:
  struct CachedFigures {
    v1::GateFigures figures;
    absl::Time stale_time = absl::InfinitePast();
  };

  struct Move {
    v1::Rollout rollout;
    Decision decision;
    // For a step: the guard's review, and the list's hosts.
    v1::Review review;
    std::vector<Member> members;
  };

  absl::StatusOr<std::optional<Move>> Consider(server::Call& call, const v1::Rollout& rollout,
                                               std::vector<server::StoredSums>& to_save);
  static absl::Status Make(server::Call& call, Move& move);
  absl::Status Run(const v1::Autopilot& autopilot);
  absl::Status Write(const char* actor, absl::FunctionRef<absl::Status(server::Call&)> work);

  sql::Database& database_;
  const server::FleetPolicy& fleet_;
  const Clock clock_;
  const std::function<void()> on_write_;
  absl::Time start_time_;
  // By rollout. They only tell when fresh ones are worth reading.
  std::map<int64_t, CachedFigures> cached_figures_;
};

// A Driver and, if there is a URL, the webhook's sender, on threads of their own. No rollout moves
// unless `clock_is_sound`.
class Background {
 public:
  Background(sql::Database& database, const server::FleetPolicy& fleet, const Clock& clock,
             std::function<void()> on_write, const std::string& webhook_url,
             std::function<bool()> clock_is_sound);

 private:
  Driver driver_;
  Worker driving_;
  Worker sending_;
};

}  // namespace secateur::rollout
