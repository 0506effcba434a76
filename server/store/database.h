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

// Copies the database to `path` while it is in use. `path` appears whole or not at all.
absl::Status BackUp(sql::Database& database, const std::string& path, absl::Time now);

// If this database is a backup that no server has run on yet, returns when it was made, once.
absl::StatusOr<std::optional<absl::Time>> TakeBackupMark(sql::Connection& db);

}  // namespace secateur::server
