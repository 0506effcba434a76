#pragma once

#include <functional>
#include <map>
#include <string>

#include "common/system/worker.h"
#include "secateur/v1/rollout.pb.h"
#include "server/admin/api.h"

namespace secateur::rollout {

// Moves rollouts on. Any number may share a database: each move is decided again inside the
// transaction that makes it. Not thread-safe. It borrows all that it is given.
class Driver {
 public:
  Driver(const server::Api& api, sql::Database& database, const server::FleetPolicy& fleet,
         Clock clock);

  // Makes at most one move for each rollout.
  absl::Status Tick();

 private:
  struct CachedFigures {
    v1::GateFigures figures;
    absl::Time stale_time = absl::InfinitePast();
  };

  absl::StatusOr<bool> SeemsDue(server::Call& call, const v1::Rollout& rollout);
  absl::Status Move(server::Call& call, int64_t id);

  const server::Api& api_;
  sql::Database& database_;
  const server::FleetPolicy& fleet_;
  const Clock clock_;
  absl::Time start_time_;
  // By rollout. They only tell when a move is worth a write transaction.
  std::map<int64_t, CachedFigures> cached_figures_;
};

// A Driver and, if there is a URL, the webhook's sender, on threads of their own. No rollout moves
// unless `clock_is_sound`.
class Background {
 public:
  Background(const server::Api& api, sql::Database& database, const server::FleetPolicy& fleet,
             const Clock& clock, const std::string& webhook_url,
             std::function<bool()> clock_is_sound);

 private:
  Driver driver_;
  Worker driving_;
  Worker sending_;
};

}  // namespace secateur::rollout
