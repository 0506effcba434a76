#include "server/ledger/retention.h"

#include <algorithm>
#include <vector>

#include "common/base/status.h"
#include "server/ledger/evidence.h"
#include "server/ledger/keys.h"
#include "server/ledger/pages.h"
#include "server/store/partitions.h"

namespace secateur::server {
namespace {

using ledger::Grain;

constexpr int64_t kStartsAtOnce = 10;

// The start of the oldest row before `time` in `table`, which is the ledger or a part of it.
absl::StatusOr<std::optional<int64_t>> OldestBefore(sql::Connection& db, std::string_view table,
                                                    Scope scope, Grain grain, int64_t time) {
  return db.QueryInt(fmt::format("SELECT start FROM {} WHERE scope = ? AND grain = ? AND "
                                 "start < ? ORDER BY start LIMIT 1",
                                 table),
                     {static_cast<int>(scope), static_cast<int64_t>(grain), time});
}

absl::StatusOr<bool> ExpirePages(sql::Connection& db, Grain grain, const Series& series,
                                 absl::Time cutoff) {
  const auto seconds = static_cast<int64_t>(grain);
  // A query takes a coarser row whole, so finer ones go a coarser row's worth at a time.
  const int64_t horizon = ledger::RowStart(std::max<int64_t>(absl::ToUnixSeconds(cutoff), 0),
                                           grain == Grain::kMinute ? Grain::kHour : Grain::kDay);
  const std::string loose = LooseRows(db, series);
  std::vector<Scope> scopes = {Scope::kHost, Scope::kLabelSet};
  ASSIGN_OR_RETURN(const auto callers, CallerScopes(db));
  for (const auto& [name, scope] : callers) scopes.push_back(scope);
  for (const Scope scope : scopes) {
    ASSIGN_OR_RETURN(const auto expired, OldestBefore(db, series.table, scope, grain, horizon));
    if (!expired) continue;
    RETURN_IF_ERROR(
        db.Execute("INSERT INTO ledger_horizons VALUES (?1, ?2) ON CONFLICT (grain) "
                   "DO UPDATE SET since = ?2 WHERE ledger_horizons.since < ?2",
                   {seconds, horizon}));
    ASSIGN_OR_RETURN(const auto oldest, OldestBefore(db, loose, scope, grain, horizon));
    if (!oldest) continue;
    RETURN_IF_ERROR(db.Execute(
        fmt::format("DELETE FROM {} WHERE scope = ? AND grain = ? AND start < ?", loose),
        {static_cast<int>(scope), seconds, std::min(horizon, *oldest + kStartsAtOnce * seconds)}));
    return true;
  }
  // A drop reaches into running queries too. Those began after the horizon had passed its end.
  return DropPartitionBefore(db, series, horizon);
}

absl::StatusOr<bool> ExpireEvidence(sql::Connection& db, int64_t cutoff) {
  for (const Series& series : {kToolRows, kRevisionRows}) {
    ASSIGN_OR_RETURN(const bool dropped, DropPartitionBefore(db, series, cutoff));
    if (dropped) return true;
  }
  bool any = false;
  const auto note = [&](const sql::Row&) { any = true; };
  RETURN_IF_ERROR(
      db.Query(fmt::format("DELETE FROM {0} WHERE (day, host) IN "
                           "(SELECT day, host FROM {0} WHERE day < ? LIMIT 1000) RETURNING 1",
                           LooseRows(db, kToolRows)),
               {cutoff}, note));
  // List by list, which is the order of the table's key.
  const std::string table = LooseRows(db, kRevisionRows);
  for (std::optional<std::string> list = ""; list;) {
    RETURN_IF_ERROR(
        db.Query(fmt::format("DELETE FROM {0} WHERE list = ?1 AND minute IN (SELECT minute FROM "
                             "{0} WHERE list = ?1 AND minute < ?2 LIMIT 10000) RETURNING 1",
                             table),
                 {*list, cutoff}, note));
    ASSIGN_OR_RETURN(
        list,
        db.QueryText(fmt::format("SELECT list FROM {} WHERE list > ? ORDER BY list LIMIT 1", table),
                     {*list}));
  }
  if (any) return true;
  RETURN_IF_ERROR(db.Execute("DELETE FROM called_tools WHERE day < ?", {cutoff}));
  RETURN_IF_ERROR(db.Execute("DELETE FROM late_tool_evidence WHERE stamp < ?", {cutoff}));
  return false;
}

}  // namespace

absl::StatusOr<bool> ExpireSome(sql::Connection& db, const Keep& keep, absl::Time now) {
  for (const auto& [grain, series, span] : {std::tuple(Grain::kMinute, kMinuteRows, keep.minutes),
                                            {Grain::kHour, kHourRows, keep.hours},
                                            {Grain::kDay, kDayRows, keep.days}}) {
    ASSIGN_OR_RETURN(const bool deleted, ExpirePages(db, grain, series, now - span));
    if (deleted) return true;
  }
  return ExpireEvidence(db, absl::ToUnixSeconds(now - kKeepEvidence));
}

absl::StatusOr<ledger::Retention> GetRetention(sql::Connection& db) {
  ledger::Retention retention;
  ASSIGN_OR_RETURN(retention.minutes_since, Horizon(db, Grain::kMinute));
  ASSIGN_OR_RETURN(retention.hours_since, Horizon(db, Grain::kHour));
  ASSIGN_OR_RETURN(const int64_t half_hours_since, Horizon(db, Grain::kHalfHour));
  // They stand in the hours' pages.
  retention.half_hours_since = std::max(half_hours_since, retention.hours_since);
  return retention;
}

absl::StatusOr<int64_t> Horizon(sql::Connection& db, Grain grain) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> since,
                   db.QueryInt("SELECT since FROM ledger_horizons WHERE grain = ?",
                               {static_cast<int64_t>(grain)}));
  return since.value_or(0);
}

}  // namespace secateur::server
