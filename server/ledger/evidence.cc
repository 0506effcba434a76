#include "server/ledger/evidence.h"

#include "common/base/status.h"
#include "common/ledger/plan.h"
#include "server/store/messages.h"

namespace secateur::server {

absl::Status VisitLatestToolRows(sql::Connection& db,
                                 absl::FunctionRef<void(const v1::ToolRow&)> visit) {
  v1::Report page;
  absl::Status parsed;
  RETURN_IF_ERROR(db.Scan("SELECT body FROM tool_evidence ORDER BY day DESC, host DESC LIMIT 1000",
                          {}, [&](const sql::Row& row) {
                            parsed.Update(rpc::Parse(row.View(0), page));
                            for (const v1::ToolRow& tool : page.tools()) visit(tool);
                          }));
  return parsed;
}

absl::StatusOr<std::set<int64_t>> HostsThatCalled(
    sql::Connection& db, absl::Time since, absl::FunctionRef<bool(const v1::ToolRow&)> matters) {
  // DISTINCT would pass over each host's row. This hops from one name to the next.
  ASSIGN_OR_RETURN(
      const std::vector<v1::ToolRow> names,
      QueryMessages<v1::ToolRow>(
          db,
          "WITH RECURSIVE hops (found) AS (SELECT (SELECT name FROM called_tools ORDER BY name "
          "LIMIT 1) UNION ALL SELECT (SELECT name FROM called_tools WHERE name > found ORDER BY "
          "name LIMIT 1) FROM hops WHERE found IS NOT NULL) "
          "SELECT found FROM hops WHERE found IS NOT NULL"));
  std::set<int64_t> hosts;
  for (const v1::ToolRow& name : names) {
    if (!matters(name)) continue;
    RETURN_IF_ERROR(db.Query("SELECT host FROM called_tools WHERE name = ? AND day >= ?",
                             {sql::Blob{name.SerializeAsString()},
                              ledger::RowStart(absl::ToUnixSeconds(since), ledger::Grain::kDay)},
                             [&](const sql::Row& row) { hosts.insert(row.Int(0)); }));
  }
  return hosts;
}

absl::Status VisitRevisionRows(
    sql::Connection& db, std::string_view list, absl::Time since,
    absl::FunctionRef<void(int64_t host, const v1::RevisionRow&)> visit) {
  v1::Report page;
  absl::Status parsed;
  RETURN_IF_ERROR(
      db.Scan("SELECT host, body FROM revision_evidence WHERE list = ? AND minute >= ?",
              {list, ledger::RowStart(absl::ToUnixSeconds(since), ledger::Grain::kMinute)},
              [&](const sql::Row& row) {
                parsed.Update(rpc::Parse(row.View(1), page));
                for (const v1::RevisionRow& revision : page.revisions())
                  visit(row.Int(0), revision);
              }));
  return parsed;
}

}  // namespace secateur::server
