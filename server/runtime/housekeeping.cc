#include "server/runtime/housekeeping.h"

#include "common/base/status.h"
#include "common/system/log.h"
#include "server/fleet/session.h"
#include "server/ledger/tool_sums.h"
#include "server/store/clock.h"
#include "server/store/partitions.h"

namespace secateur::server {
namespace {

constexpr absl::Duration kBetweenRounds = absl::Minutes(10);
// Long enough for a writer that waits to get its turn.
constexpr absl::Duration kBetweenSteps = absl::Milliseconds(20);
// So that the next partition is there even if a long backup keeps some rounds from making it.
constexpr absl::Duration kPartitionsAhead = absl::Hours(3 * 24);
// Far longer than a live server would wait.
constexpr absl::Duration kDeadSilence = absl::Minutes(10);
// Until then, a host that has sent a past day is read row by row.
constexpr absl::Duration kBetweenSums = absl::Seconds(10);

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

Worker::Step Housekeeping(sql::Database& database, Keep keep, Clock clock) {
  return [&database, keep, clock = std::move(clock), more = false, trusted = absl::UnixEpoch(),
          observed = SteadyNow()]() mutable {
    if (!more) {
      const absl::Duration ran = SteadyNow() - observed;
      observed += ran;
      Chore("note the time", database, [&](sql::Connection& db) -> absl::Status {
        ASSIGN_OR_RETURN(trusted, ObserveClock(db, clock(), ran));
        return absl::OkStatus();
      });
      Tidy(database, clock());
    }
    more = Expire(database, keep, trusted);
    return more ? kBetweenSteps : kBetweenRounds;
  };
}

Worker::Step SummingTools(sql::Database& database, Clock clock, const Worker& worker) {
  return [&database, clock = std::move(clock), &worker] {
    const absl::Status status =
        RefreshToolSums(database, clock(), [&] { return !worker.stopping(); });
    if (status.ok()) return kBetweenSums;
    log::Warning("cannot add up the tools' use just now: {}", Message(status));
    return kBetweenRounds;
  };
}

}  // namespace secateur::server
