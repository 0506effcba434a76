#pragma once

#include <string>
#include <vector>

#include <absl/time/time.h>

#include "secateur/v1/ledger.pb.h"
#include "server/store/copy.h"

namespace secateur::server {

struct Moved {
  std::vector<CopiedTable> tables;
  // Of all time, and the same on both sides.
  v1::Counts totals;
};

// Copies the fleet of a stopped SQLite server into the unused PostgreSQL database at `url`, wholly
// or not at all. The SQLite files stay as they are.
absl::StatusOr<Moved> MoveToPostgres(const std::string& data_folder, const std::string& url,
                                     absl::Time now);

}  // namespace secateur::server
