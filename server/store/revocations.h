#pragma once

#include <string>

#include <absl/time/time.h>

#include "common/sql/database.h"

namespace secateur::server {

// Keeps what was revoked revoked. A restore or a failover takes the database back to before a
// revocation, so each server also notes every one in a file of its own folder. This adds to the
// file what only the database has, and revokes again what only the file has.
absl::Status KeepRevocations(sql::Database& database, const std::string& data_folder,
                             absl::Time now);

std::string RevocationsPath(const std::string& data_folder);

}  // namespace secateur::server
