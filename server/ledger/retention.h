#pragma once

#include <absl/time/time.h>

#include "common/ledger/plan.h"
#include "common/sql/connection.h"

namespace secateur::server {

// How long the ledger keeps rows of each grain.
struct Keep {
  absl::Duration minutes = absl::Hours(31 * 24);
  absl::Duration hours = absl::InfiniteDuration();
  absl::Duration days = absl::InfiniteDuration();
};

// Deletes a little of what has expired, so that other writers never wait long. True if there may be
// more.
absl::StatusOr<bool> ExpireSome(sql::Connection& db, const Keep& keep, absl::Time now);

// From when on rows of that grain are complete; 0 if none has ever been deleted.
absl::StatusOr<int64_t> Horizon(sql::Connection& db, ledger::Grain grain);
// The horizons of minutes, half hours and hours.
absl::StatusOr<ledger::Retention> GetRetention(sql::Connection& db);

}  // namespace secateur::server
