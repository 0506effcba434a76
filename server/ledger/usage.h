#pragma once

#include <span>
#include <vector>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::server {

// Answers from the fleet's ledger, and says how complete the answer is. Hosts that have been away
// for longer than `forget_hosts_after` are no longer waited for.
absl::StatusOr<v1::UsageAnswer> QueryUsage(sql::Connection& db, const v1::UsageQuery& query,
                                           absl::Time now, absl::Duration forget_hosts_after);

// The same for several, which share some of the work.
absl::StatusOr<std::vector<v1::UsageAnswer>> QueryUsages(sql::Connection& db,
                                                         std::span<const v1::UsageQuery> queries,
                                                         absl::Time now,
                                                         absl::Duration forget_hosts_after);

// The query's window and hosts as one row for each kind of traffic, whoever its callers were and
// with its corrections.
absl::StatusOr<std::vector<v1::LedgerRow>> SumByKey(sql::Connection& db, v1::UsageQuery query,
                                                    absl::Time now,
                                                    absl::Duration forget_hosts_after);

}  // namespace secateur::server
