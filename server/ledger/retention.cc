#include "server/ledger/retention.h"

#include "common/base/status.h"
#include "server/ledger/evidence.h"
#include "server/ledger/pages.h"

namespace secateur::server {
namespace {

using ledger::Grain;

constexpr int64_t kStartsAtOnce = 10;

absl::StatusOr<bool> ExpirePages(sql::Connection& db, Grain grain, absl::Time cutoff) {
  const auto seconds = static_cast<int64_t>(grain);
  // A query takes a coarser row whole, so finer ones go a coarser row's worth at a time.
  const int64_t horizon = ledger::RowStart(std::max<int64_t>(absl::ToUnixSeconds(cutoff), 0),
                                           grain == Grain::kMinute ? Grain::kHour : Grain::kDay);
  for (const Scope scope : {Scope::kHost, Scope::kLabelSet}) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> oldest,
                     db.QueryInt("SELECT start FROM ledger WHERE scope = ? AND grain = ? AND "
                                 "start < ? ORDER BY start LIMIT 1",
                                 {static_cast<int>(scope), seconds, horizon}));
    if (!oldest) continue;
    RETURN_IF_ERROR(
        db.Execute("INSERT INTO ledger_horizons VALUES (?1, ?2) ON CONFLICT (grain) "
                   "DO UPDATE SET since = ?2 WHERE ledger_horizons.since < ?2",
                   {seconds, horizon}));
    RETURN_IF_ERROR(db.Execute(
        "DELETE FROM ledger WHERE scope = ? AND grain = ? AND start < ?",
        {static_cast<int>(scope), seconds, std::min(horizon, *oldest + kStartsAtOnce * seconds)}));
    return true;
  }
  return false;
}

absl::StatusOr<bool> ExpireEvidence(sql::Connection& db, int64_t cutoff) {
  bool any = false;
  const auto note = [&](const sql::Row&) { any = true; };
  RETURN_IF_ERROR(
      db.Query("DELETE FROM tool_evidence WHERE (day, host) IN "
               "(SELECT day, host FROM tool_evidence WHERE day < ? LIMIT 1000) RETURNING 1",
               {cutoff}, note));
  // List by list, which is the order of the table's key.
  for (std::optional<std::string> list = ""; list;) {
    RETURN_IF_ERROR(
        db.Query("DELETE FROM revision_evidence WHERE list = ?1 AND minute IN (SELECT minute FROM "
                 "revision_evidence WHERE list = ?1 AND minute < ?2 LIMIT 10000) RETURNING 1",
                 {*list, cutoff}, note));
    ASSIGN_OR_RETURN(list, db.QueryText("SELECT list FROM revision_evidence WHERE list > ? "
                                        "ORDER BY list LIMIT 1",
                                        {*list}));
  }
  return any;
}

}  // namespace

absl::StatusOr<bool> ExpireSome(sql::Connection& db, const Keep& keep, absl::Time now) {
  for (const auto& [grain, span] : {std::pair(Grain::kMinute, keep.minutes),
                                    {Grain::kHour, keep.hours},
                                    {Grain::kDay, keep.days}}) {
    ASSIGN_OR_RETURN(const bool deleted, ExpirePages(db, grain, now - span));
    if (deleted) return true;
  }
  return ExpireEvidence(db, absl::ToUnixSeconds(now - kKeepEvidence));
}

absl::StatusOr<int64_t> Horizon(sql::Connection& db, Grain grain) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> since,
                   db.QueryInt("SELECT since FROM ledger_horizons WHERE grain = ?",
                               {static_cast<int64_t>(grain)}));
  return since.value_or(0);
}

}  // namespace secateur::server
