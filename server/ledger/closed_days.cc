#include "server/ledger/closed_days.h"

#include "common/base/status.h"
#include "common/ledger/plan.h"

namespace secateur::server {
namespace {

// A row is late from this long after its day's end, when the connected hosts have sent theirs. The
// day closes as long after that, which leaves room for replicas' clocks to differ.
constexpr int64_t kGraceSeconds = 3600;

}  // namespace

int64_t FirstOpenDay(absl::Time now) {
  return ledger::RowStart(absl::ToUnixSeconds(now) - 2 * kGraceSeconds, ledger::Grain::kDay);
}

bool IsLate(int64_t day, int64_t now) {
  return day < ledger::RowStart(now - kGraceSeconds, ledger::Grain::kDay);
}

absl::Status RaiseLateStamp(sql::Connection& db, int64_t host, int64_t now) {
  return db.Execute(
      "INSERT INTO late_tool_evidence VALUES (?1, ?2) ON CONFLICT (host) DO UPDATE SET stamp = "
      "CASE WHEN late_tool_evidence.stamp < ?2 THEN ?2 ELSE late_tool_evidence.stamp + 1 END",
      {host, now});
}

absl::StatusOr<absl::flat_hash_map<int64_t, int64_t>> LateStamps(sql::Connection& db) {
  absl::flat_hash_map<int64_t, int64_t> stamps;
  RETURN_IF_ERROR(db.Query("SELECT host, stamp FROM late_tool_evidence", {},
                           [&](const sql::Row& row) { stamps[row.Int(0)] = row.Int(1); }));
  return stamps;
}

}  // namespace secateur::server
