#pragma once

#include <cstdint>
#include <set>
#include <string_view>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"

// What agents reported besides money: the tools that they saw, and how each list revision fared.
// `host` is a Host::number. A row is valid during its visit.
namespace secateur::server {

inline constexpr absl::Duration kKeepEvidence = absl::Hours(92 * 24);

// The rows of the latest thousand host-days: a quick look at which tools there are.
absl::Status VisitLatestToolRows(sql::Connection& db,
                                 absl::FunctionRef<void(const v1::ToolRow&)> visit);

// The hosts that have called a tool that `matters` since that day, without reading their rows.
// `matters` gets only a client, a tool and its namespace.
absl::StatusOr<std::set<int64_t>> HostsThatCalled(
    sql::Connection& db, absl::Time since, absl::FunctionRef<bool(const v1::ToolRow&)> matters);

// Each host's rows for `list`, one for each minute, revision and `observed`, from the minute that
// holds `since`.
absl::Status VisitRevisionRows(sql::Connection& db, std::string_view list, absl::Time since,
                               absl::FunctionRef<void(int64_t host, const v1::RevisionRow&)> visit);

}  // namespace secateur::server
