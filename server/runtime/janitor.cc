#include "server/runtime/janitor.h"

#include <condition_variable>
#include <mutex>

#include "common/base/status.h"
#include "common/system/log.h"
#include "server/fleet/session.h"
#include "server/store/partitions.h"

namespace secateur::server {
namespace {

constexpr std::chrono::milliseconds kBetweenRounds = std::chrono::minutes(10);
// Long enough for a writer that waits to get its turn.
constexpr std::chrono::milliseconds kBetweenSteps(20);
// So that the next partition is there even if a long backup keeps some rounds from making it.
constexpr absl::Duration kPartitionsAhead = absl::Hours(3 * 24);
// Far longer than a live server would wait.
constexpr absl::Duration kDeadSilence = absl::Minutes(10);

bool Chore(const char* what, sql::Database& database, sql::Database::Work work) {
  const absl::Status status = database.Write(work);
  if (!status.ok()) log::Warning("cannot {} just now: {}", what, Message(status));
  return status.ok();
}

void Tidy(sql::Database& database, absl::Time now) {
  for (const Series& series : kAllSeries) {
    Chore("add a partition", database, [&](sql::Connection& db) {
      return AddPartitions(db, series, absl::ToUnixSeconds(now),
                           absl::ToUnixSeconds(now + kPartitionsAhead));
    });
  }
  Chore("end silent streams", database,
        [&](sql::Connection& db) { return EndSilentStreams(db, now - kDeadSilence, now); });
}

// True if there may be more.
bool Expire(sql::Database& database, const Keep& keep, absl::Time now) {
  bool more = false;
  const bool done =
      Chore("delete expired rows", database, [&](sql::Connection& db) -> absl::Status {
        ASSIGN_OR_RETURN(more, ExpireSome(db, keep, now));
        return absl::OkStatus();
      });
  return done && more;
}

}  // namespace

std::jthread StartJanitor(sql::Database& database, Keep keep, Clock clock) {
  return std::jthread([&database, keep, clock = std::move(clock)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    const auto rest = [&](std::chrono::milliseconds time) {
      never.wait_for(lock, stop, time, [] { return false; });
    };
    while (!stop.stop_requested()) {
      Tidy(database, clock());
      while (!stop.stop_requested() && Expire(database, keep, clock())) rest(kBetweenSteps);
      rest(kBetweenRounds);
    }
  });
}

}  // namespace secateur::server
