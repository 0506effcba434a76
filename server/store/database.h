#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/time/time.h>

#include "common/sql/database.h"

// The server's database as a whole.
namespace secateur::server {

std::string DatabasePath(const std::string& data_folder);

// Opens it, making the folder and the file if need be, and brings it up to date. Before it changes
// the schema of a database in use, it makes a backup in `data_folder`/backups.
absl::StatusOr<std::unique_ptr<sql::Database>> OpenServerDatabase(const std::string& data_folder,
                                                                  absl::Time now);

// The same for a database that replicas share, of which it makes no backup. Any number may do this
// at once.
absl::StatusOr<std::unique_ptr<sql::Database>> OpenSharedDatabase(const std::string& url,
                                                                  absl::Time now);

// Where such a database announces each MarkChanged.
inline constexpr std::string_view kChangeChannel = "secateur_change";

// FAILED_PRECONDITION unless it has exactly this version's schema.
absl::Status CheckSchema(sql::Connection& db);

// Whether no server has ever run on it.
absl::StatusOr<bool> IsUnused(sql::Connection& db);

// Copies a database of either engine to a SQLite file, while it is in use. `path` appears whole or
// not at all.
absl::Status BackUp(sql::Database& database, const std::string& path, absl::Time now);

// If this database is a backup that no server has run on yet, returns when it was made, once.
absl::StatusOr<std::optional<absl::Time>> TakeBackupMark(sql::Connection& db);

}  // namespace secateur::server
