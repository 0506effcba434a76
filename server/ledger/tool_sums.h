#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <absl/time/time.h>

#include "common/sql/database.h"
#include "secateur/v1/ledger.pb.h"

// Reading `tool_evidence`, with the help of the `tool_sums` table.
//
// A month of a large fleet's tool rows takes seconds to read, and nearly all of them are of closed
// days (see closed_days.h). So once a day each host's closed days are added up in the background,
// for the last 7, 30 and 90 days, as those spans are today and as they will be after midnight. A
// reader takes the longest sums that fit, and the rows of the other days. Sums are void once their
// host's stamp has changed, so what always holds: they make a reading quicker, and never different.
//
// Each host is a Host::number, and `hosts` are in order.
namespace secateur::server {

// Visits serialised Reports that together have the hosts' tool rows, from the UTC day that holds
// `since`. A row may be the sum of many days, and then has the first of them.
absl::Status VisitToolPages(
    sql::Connection& db, absl::Time since, absl::Time now, std::span<const int64_t> hosts,
    absl::FunctionRef<absl::Status(int64_t host, std::string_view report)> visit);

// The same, row by row. A row is valid during its visit.
absl::Status VisitToolRows(sql::Connection& db, absl::Time since, absl::Time now,
                           std::span<const int64_t> hosts,
                           absl::FunctionRef<void(int64_t host, const v1::ToolRow&)> visit);

// Makes the sums that are missing or void, and deletes those of earlier days. It takes the write
// lock only to store a few hosts' sums, and asks `go_on` before each such piece.
absl::Status RefreshToolSums(sql::Database& database, absl::Time now,
                             absl::FunctionRef<bool()> go_on);

}  // namespace secateur::server
