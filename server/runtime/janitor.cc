#include "server/runtime/janitor.h"

#include <condition_variable>
#include <mutex>

#include "common/base/log.h"
#include "common/base/status.h"

namespace secateur::server {
namespace {

constexpr std::chrono::milliseconds kBetweenRounds = std::chrono::minutes(10);
// Long enough for a writer that waits to get its turn.
constexpr std::chrono::milliseconds kBetweenSteps(20);

}  // namespace

std::jthread StartJanitor(sql::Database& database, Keep keep, Clock clock) {
  return std::jthread([&database, keep, clock = std::move(clock)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!stop.stop_requested()) {
      bool more = false;
      const absl::Status status = database.Write([&](sql::Connection& db) -> absl::Status {
        ASSIGN_OR_RETURN(more, ExpireSome(db, keep, clock()));
        return absl::OkStatus();
      });
      if (!status.ok()) log::Warning("cannot delete expired rows: {}", Message(status));
      never.wait_for(lock, stop, status.ok() && more ? kBetweenSteps : kBetweenRounds,
                     [] { return false; });
    }
  });
}

}  // namespace secateur::server
