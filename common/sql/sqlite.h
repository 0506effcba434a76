#pragma once

#include <memory>
#include <string>

#include "common/sql/database.h"

namespace secateur::sql {

// A heavy writer keeps up to 32 MiB of the file in memory, and lets the log grow as long.
enum class Writing { kLight, kHeavy };

// The SQLite file at `path`, in WAL mode with every commit synced. The first transaction opens it,
// and makes it, for its owner alone, if it is missing. Failures name the path.
std::unique_ptr<Database> OpenSqlite(const std::string& path, Writing writing = Writing::kLight);

// For reading a file that nobody is writing. Neither it nor its log changes by a byte.
std::unique_ptr<Database> OpenSqliteUntouched(const std::string& path);

}  // namespace secateur::sql
