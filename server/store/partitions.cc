#include "server/store/partitions.h"

#include <set>

#include <absl/time/time.h>

#include "common/base/status.h"

namespace secateur::server {
namespace {

// Rather than keep every other statement waiting behind it while a long read ends.
constexpr std::string_view kGiveWay = "SET LOCAL lock_timeout = '500ms'; ";

int64_t LengthOf(const Series& series) { return series.days * 24 * 3600; }

// Of the partition that holds `time`. Names sort by time, and before that of the loose rows.
std::string NameAt(const Series& series, int64_t time) {
  const absl::Time start = absl::FromUnixSeconds(time - time % LengthOf(series));
  return fmt::format("{}_{}", series.parent,
                     absl::FormatTime("%Y%m%d", start, absl::UTCTimeZone()));
}

absl::StatusOr<std::set<std::string>> Partitions(sql::Connection& db, const Series& series) {
  std::set<std::string> names;
  RETURN_IF_ERROR(
      db.Query("SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid "
               "WHERE inhparent = ?::regclass",
               {series.parent}, [&](const sql::Row& row) { names.insert(row.Text(0)); }));
  names.erase(LooseRows(db, series));
  return names;
}

}  // namespace

absl::Status AddPartitions(sql::Connection& db, const Series& series, int64_t from, int64_t to) {
  if (db.engine() == sql::Engine::kSqlite) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::set<std::string> names, Partitions(db, series));
  const int64_t length = LengthOf(series);
  for (int64_t start = to - to % length; start + length > from && names.size() < kMaxPartitions;
       start -= length) {
    if (!names.insert(NameAt(series, start)).second) continue;
    ASSIGN_OR_RETURN(const std::optional<int64_t> taken,
                     db.QueryInt(fmt::format("SELECT 1 FROM {0} WHERE {1} >= ? AND {1} < ? LIMIT 1",
                                             LooseRows(db, series), series.time_column),
                                 {start, start + length}));
    if (taken) continue;
    // A row is rewritten with each upload, so compressing it would cost far more than it saves.
    RETURN_IF_ERROR(db.RunScript(
        fmt::format("{}CREATE TABLE {} PARTITION OF {} FOR VALUES FROM ({}) TO ({}) "
                    "WITH (toast_tuple_target = 8160)",
                    kGiveWay, NameAt(series, start), series.parent, start, start + length)));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> DropPartitionBefore(sql::Connection& db, const Series& series, int64_t time) {
  if (db.engine() == sql::Engine::kSqlite || time <= 0) return false;
  ASSIGN_OR_RETURN(const std::set<std::string> names, Partitions(db, series));
  if (names.empty() || *names.begin() >= NameAt(series, time - 1)) return false;
  RETURN_IF_ERROR(db.RunScript(fmt::format("{}DROP TABLE {}", kGiveWay, *names.begin())));
  return true;
}

std::string LooseRows(const sql::Connection& db, const Series& series) {
  return db.engine() == sql::Engine::kSqlite ? std::string(series.table)
                                             : fmt::format("{}_rest", series.parent);
}

}  // namespace secateur::server
