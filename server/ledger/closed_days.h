#pragma once

#include <cstdint>

#include <absl/container/flat_hash_map.h>
#include <absl/time/time.h>

#include "common/sql/connection.h"

// The days of tool evidence whose sums may be stored.
//
// A past day's rows seldom change, but a laptop that wakes still adds to them, through any replica.
// So whoever adds to such a day also raises the host's stamp, in the same transaction. What always
// holds: while a host's stamp is the same, so are its rows of closed days. Days are Unix seconds at
// midnight UTC, and `host` is a Host::number.
namespace secateur::server {

// The days before this one are closed.
int64_t FirstOpenDay(absl::Time now);

// Whether adding to `day` calls for RaiseLateStamp.
bool IsLate(int64_t day, int64_t now);
absl::Status RaiseLateStamp(sql::Connection& db, int64_t host, int64_t now);

// By host. One that has not been late has none.
absl::StatusOr<absl::flat_hash_map<int64_t, int64_t>> LateStamps(sql::Connection& db);

}  // namespace secateur::server
