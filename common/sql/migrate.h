#pragma once

#include <functional>
#include <span>

#include "common/base/embedded.h"
#include "common/sql/database.h"

namespace secateur::sql {

// Runs those of `migrations` (NNNN_name.sql, in order) that the database has not had, in one
// transaction. `before_upgrade` runs first if that will change a database that is already in use,
// and its failure stops the upgrade. FAILED_PRECONDITION if the database has had a migration that
// is not among these: a newer version wrote it.
absl::Status Migrate(Database& database, std::span<const EmbeddedFile> migrations,
                     const std::function<absl::Status()>& before_upgrade = nullptr);

}  // namespace secateur::sql
