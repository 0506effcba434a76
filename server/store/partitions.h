#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/sql/connection.h"

// The tables that PostgreSQL splits by time. On SQLite, which splits none, nothing here writes.
// Times are Unix seconds.
namespace secateur::server {

struct Series {
  // The rows of a table that both engines have, and what PostgreSQL calls them.
  std::string_view table;
  std::string_view condition;
  std::string_view parent;
  std::string_view time_column;
  // The length of one partition.
  int64_t days = 0;
};

inline constexpr Series kMinuteRows{"ledger", "grain = 60", "ledger_minutes", "start", 1};
inline constexpr Series kHourRows{"ledger", "grain = 3600", "ledger_hours", "start", 32};
inline constexpr Series kDayRows{"ledger", "grain = 86400", "ledger_days", "start", 256};
inline constexpr Series kToolRows{"tool_evidence", "TRUE", "tool_evidence", "day", 8};
inline constexpr Series kRevisionRows{"revision_evidence", "TRUE", "revision_evidence", "minute",
                                      8};
inline constexpr std::array kAllSeries{kMinuteRows, kHourRows, kDayRows, kToolRows, kRevisionRows};

// Of one series. Each statement locks them all, and PostgreSQL has room for some thousand locks.
inline constexpr size_t kMaxPartitions = 120;

// Makes those that the times from `from` to `to` lack, newest first. A time whose rows have come
// before their partition goes on without one, since moving them would hide them from readers.
absl::Status AddPartitions(sql::Connection& db, const Series& series, int64_t from, int64_t to);

// Drops the oldest partition if it ends before `time`, and returns whether it did.
absl::StatusOr<bool> DropPartitionBefore(sql::Connection& db, const Series& series, int64_t time);

// The table of the rows that are in no such partition, and have to be deleted one by one.
std::string LooseRows(const sql::Connection& db, const Series& series);

}  // namespace secateur::server
