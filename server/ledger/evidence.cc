#include "server/ledger/evidence.h"

#include "common/base/status.h"
#include "common/ledger/plan.h"
#include "common/rpc/schema/schema.h"

namespace secateur::server {

absl::Status VisitToolRows(sql::Connection& db, absl::Time since,
                           absl::FunctionRef<bool(int64_t host)> wanted,
                           absl::FunctionRef<void(int64_t host, const v1::ToolRow&)> visit) {
  v1::Report page;
  absl::Status parsed;
  RETURN_IF_ERROR(db.Scan("SELECT host, body FROM tool_evidence WHERE day >= ?",
                          {ledger::RowStart(absl::ToUnixSeconds(since), ledger::Grain::kDay)},
                          [&](const sql::Row& row) {
                            const int64_t host = row.Int(0);
                            if (!wanted(host)) return;
                            parsed.Update(rpc::Parse(row.View(1), page));
                            for (const v1::ToolRow& tool : page.tools()) visit(host, tool);
                          }));
  return parsed;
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
