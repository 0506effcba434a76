#include "server/store/database.h"

#include <filesystem>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/sql/migrate.h"
#include "common/sql/sqlite/sqlite.h"

namespace secateur::server {

std::span<const EmbeddedFile> Migrations();

std::string DatabasePath(const std::string& data_folder) { return data_folder + "/server.db"; }

absl::StatusOr<std::unique_ptr<sql::Database>> OpenServerDatabase(const std::string& data_folder,
                                                                  absl::Time now) {
  RETURN_IF_ERROR(MakePrivateFolder(data_folder));
  std::unique_ptr<sql::Database> database = sql::OpenSqlite(DatabasePath(data_folder));
  RETURN_IF_ERROR(sql::Migrate(*database, Migrations(), [&]() -> absl::Status {
    RETURN_IF_ERROR(MakePrivateFolder(data_folder + "/backups"));
    const std::string path =
        fmt::format("{}/backups/before-upgrade-{}.db", data_folder,
                    absl::FormatTime("%Y%m%dT%H%M%SZ", now, absl::UTCTimeZone()));
    log::Info("backing up the database to {} before upgrading it", path);
    return BackUp(*database, path, now);
  }));
  return database;
}

absl::Status BackUp(sql::Database& database, const std::string& path, absl::Time now) {
  const std::string draft = path + ".partial";
  absl::Status status = database.CopyTo(draft);
  // Closing the copy folds its WAL into it and syncs it.
  if (status.ok()) {
    status = sql::OpenSqlite(draft)->Write([&](sql::Connection& copy) {
      return copy.Execute("UPDATE settings SET backup_time = ?", {absl::ToUnixSeconds(now)});
    });
  }
  std::error_code error;
  if (status.ok()) std::filesystem::rename(draft, path, error);
  if (error) status = absl::ErrnoToStatus(error.value(), path);
  if (!status.ok()) std::filesystem::remove(draft, error);
  return status;
}

absl::StatusOr<std::optional<absl::Time>> TakeBackupMark(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> time,
                   db.QueryInt("SELECT backup_time FROM settings WHERE backup_time <> 0"));
  if (!time) return std::nullopt;
  RETURN_IF_ERROR(db.Execute("UPDATE settings SET backup_time = 0"));
  return absl::FromUnixSeconds(*time);
}

}  // namespace secateur::server
