#pragma once

#include "common/base/trusted_time.h"
#include "common/sql/connection.h"

// The TrustedTime that all servers of a database share.
namespace secateur::server {

absl::StatusOr<TrustedTime> GetTrustedTime(sql::Connection& db);

// As TrustedTime::Observe, within a write transaction. Returns the time that has surely come.
absl::StatusOr<absl::Time> ObserveClock(sql::Connection& db, absl::Time now, absl::Duration ran);

}  // namespace secateur::server
