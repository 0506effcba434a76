#include "server/ledger/gaps.h"

#include "common/base/status.h"
#include "common/ledger/plan.h"

namespace secateur::server {

std::string_view Describe(GapCause cause) {
  switch (cause) {
    case GapCause::kKilled:
      return "an agent was killed, or could not store its last figures when it stopped";
    case GapCause::kBatchesLost:
      return "an agent no longer had batches that the server lacks";
    case GapCause::kBatchInvalid:
      return "an agent sent a batch that was not valid";
    case GapCause::kUnbooked:
      return "an agent relayed requests that it could not record";
    case GapCause::kLeftUnflushed:
      return "a temporary agent stopped without sending its last figures";
    case GapCause::kDatabaseLost:
      return "an agent's database was damaged or removed, with what it had not sent yet";
    case GapCause::kRestored:
      return "the server was restored from a backup, and a host that has not come back since has "
             "not sent its figures again";
  }
  return "for a reason that a newer server recorded";
}

absl::Status AddGap(sql::Connection& db, int64_t epoch, const Gap& gap) {
  return db.Execute(
      "INSERT INTO gaps VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (epoch, cause, day) DO UPDATE "
      "SET from_time = CASE WHEN ?5 < gaps.from_time THEN ?5 ELSE gaps.from_time END, "
      "to_time = CASE WHEN ?6 > gaps.to_time THEN ?6 ELSE gaps.to_time END",
      {epoch, static_cast<int>(gap.cause), ledger::RowStart(gap.from, ledger::Grain::kDay),
       gap.host, gap.from, gap.to});
}

absl::StatusOr<bool> HasGap(sql::Connection& db, int64_t epoch, GapCause cause) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> found,
                   db.QueryInt("SELECT 1 FROM gaps WHERE epoch = ? AND cause = ?",
                               {epoch, static_cast<int>(cause)}));
  return found.has_value();
}

absl::Status CloseGap(sql::Connection& db, int64_t epoch, GapCause cause) {
  return db.Execute("DELETE FROM gaps WHERE epoch = ? AND cause = ?",
                    {epoch, static_cast<int>(cause)});
}

absl::StatusOr<std::vector<Gap>> GapsWithin(sql::Connection& db, int64_t from, int64_t to) {
  std::vector<Gap> gaps;
  RETURN_IF_ERROR(db.Query(
      "SELECT host, cause, from_time, to_time FROM gaps WHERE to_time >= ? AND from_time < ?",
      {from, to}, [&](const sql::Row& row) {
        gaps.push_back({.host = row.Int(0),
                        .cause = static_cast<GapCause>(row.Int(1)),
                        .from = row.Int(2),
                        .to = row.Int(3)});
      }));
  return gaps;
}

}  // namespace secateur::server
