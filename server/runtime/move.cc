#include "server/runtime/move.h"

#include "common/base/status.h"
#include "common/sql/sqlite.h"
#include "server/ledger/usage.h"
#include "server/runtime/credentials.h"
#include "server/store/database.h"
#include "server/store/partitions.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

absl::StatusOr<v1::Counts> TotalsOf(sql::Connection& db, absl::Time now) {
  v1::UsageQuery all_time;
  all_time.set_from("1970-01-01");
  all_time.set_resolution("total");
  ASSIGN_OR_RETURN(const v1::UsageAnswer answer, QueryUsage(db, all_time, now, {}));
  return answer.totals();
}

// From when on each of kAllSeries has rows.
absl::StatusOr<std::vector<int64_t>> Beginnings(sql::Connection& db, int64_t now) {
  std::vector<int64_t> times;
  for (const Series& series : kAllSeries) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> oldest,
                     db.QueryInt(fmt::format("SELECT COALESCE(MIN({}), ?) FROM {} WHERE {}",
                                             series.time_column, series.table, series.condition),
                                 {now}));
    times.push_back(oldest.value_or(now));
  }
  return times;
}

absl::StatusOr<Moved> Move(sql::Connection& from, sql::Database& target,
                           const std::string& data_folder, absl::Time now) {
  // Slow reads come first, since PostgreSQL ends a write transaction that idles.
  Moved moved;
  ASSIGN_OR_RETURN(moved.totals, TotalsOf(from, now));
  const int64_t seconds = absl::ToUnixSeconds(now);
  ASSIGN_OR_RETURN(const std::vector<int64_t> beginnings, Beginnings(from, seconds));
  RETURN_IF_ERROR(target.Write([&](sql::Connection& to) -> absl::Status {
    ASSIGN_OR_RETURN(const bool unused, IsUnused(to));
    if (!unused) {
      return absl::FailedPreconditionError(
          "the PostgreSQL database holds a fleet already; name an empty one");
    }
    for (size_t i = 0; i < kAllSeries.size(); ++i) {
      RETURN_IF_ERROR(AddPartitions(to, kAllSeries[i], beginnings[i], seconds));
    }
    ASSIGN_OR_RETURN(moved.tables, CopyRows(from, to));
    ASSIGN_OR_RETURN(const v1::Counts totals, TotalsOf(to, now));
    if (totals.SerializeAsString() != moved.totals.SerializeAsString()) {
      return absl::DataLossError("the ledger's totals differ after the copy, so it was undone");
    }
    RETURN_IF_ERROR(SetAuthority(to, ""));
    return LoadAuthorityOf(to, data_folder, now).status();
  }));
  return moved;
}

}  // namespace

absl::StatusOr<Moved> MoveToPostgres(const std::string& data_folder, const std::string& url,
                                     absl::Time now) {
  const absl::StatusOr<std::unique_ptr<FileLock>> lock = LockFolder(data_folder);
  if (absl::IsAlreadyExists(lock.status())) {
    return absl::FailedPreconditionError(fmt::format(
        "stop the server on {} first; agents serve on, and keep their figures", data_folder));
  }
  RETURN_IF_ERROR(lock.status());
  Moved moved;
  RETURN_IF_ERROR(sql::OpenSqliteUntouched(DatabasePath(data_folder))
                      ->Read([&](sql::Connection& from) -> absl::Status {
                        RETURN_IF_ERROR(CheckSchema(from));
                        const auto target = OpenSharedDatabase(url, now);
                        RETURN_IF_ERROR(Within("--to", target.status()));
                        ASSIGN_OR_RETURN(moved, Move(from, **target, data_folder, now));
                        return absl::OkStatus();
                      }));
  return moved;
}

}  // namespace secateur::server
