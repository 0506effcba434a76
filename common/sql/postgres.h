#pragma once

#include <memory>
#include <string>

#include "common/sql/database.h"

namespace secateur::sql {

// The PostgreSQL database at `url`, which is postgres://... as libpq reads it. The first
// transaction connects. No failure quotes the URL, since it may hold a password.
absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url);

}  // namespace secateur::sql
