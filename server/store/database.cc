#include "server/store/database.h"

#include <algorithm>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "common/base/status.h"
#include "common/sql/migrate.h"
#include "common/sql/postgres.h"
#include "common/sql/sqlite.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "server/store/copy.h"
#include "server/store/partitions.h"

namespace secateur::server {

std::span<const EmbeddedFile> Migrations();
std::span<const EmbeddedFile> PostgresMigrations();

namespace {

std::vector<EmbeddedFile> MigrationsOf(sql::Engine engine) {
  std::vector<EmbeddedFile> files(Migrations().begin(), Migrations().end());
  if (engine == sql::Engine::kPostgres) {
    files.insert(files.end(), PostgresMigrations().begin(), PostgresMigrations().end());
  }
  std::ranges::sort(files, {}, &EmbeddedFile::name);
  return files;
}

absl::Status CopyToFile(sql::Database& database, const std::string& path) {
  bool copied = false;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& db) -> absl::Status {
    if (db.engine() == sql::Engine::kSqlite) return absl::OkStatus();
    copied = true;
    RETURN_IF_ERROR(CheckSchema(db));
    RETURN_IF_ERROR(WriteFile(path, ""));
    const std::unique_ptr<sql::Database> file = sql::OpenSqlite(path);
    RETURN_IF_ERROR(sql::Migrate(*file, Migrations()));
    return file->Write([&](sql::Connection& copy) { return CopyRows(db, copy).status(); });
  }));
  return copied ? absl::OkStatus() : database.CopyTo(path);
}

absl::Status RenameDurably(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return absl::ErrnoToStatus(errno, to);
  const std::string parent = std::filesystem::path(to).parent_path() / ".";
  const int folder = open(parent.c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return absl::ErrnoToStatus(errno, parent);
  const int error = fsync(folder) == 0 ? 0 : errno;
  close(folder);
  return absl::ErrnoToStatus(error, parent);
}

}  // namespace

std::string DatabasePath(const std::string& data_folder) { return data_folder + "/server.db"; }

absl::StatusOr<std::unique_ptr<sql::Database>> OpenServerDatabase(const std::string& data_folder,
                                                                  absl::Time now) {
  RETURN_IF_ERROR(MakePrivateFolder(data_folder));
  std::unique_ptr<sql::Database> database =
      sql::OpenSqlite(DatabasePath(data_folder), sql::Writing::kHeavy);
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

absl::StatusOr<std::unique_ptr<sql::Database>> OpenSharedDatabase(const std::string& url,
                                                                  absl::Time now) {
  ASSIGN_OR_RETURN(std::unique_ptr<sql::Database> database, sql::OpenPostgres(url));
  RETURN_IF_ERROR(sql::Migrate(*database, MigrationsOf(sql::Engine::kPostgres)));
  RETURN_IF_ERROR(database->Write([seconds = absl::ToUnixSeconds(now)](sql::Connection& db) {
    for (const Series& series : kAllSeries) {
      RETURN_IF_ERROR(AddPartitions(db, series, seconds, seconds));
    }
    return absl::OkStatus();
  }));
  return database;
}

absl::Status CheckSchema(sql::Connection& db) {
  std::vector<std::string> applied;
  RETURN_IF_ERROR(db.Query("SELECT name FROM migrations ORDER BY name", {},
                           [&](const sql::Row& row) { applied.push_back(row.Text(0)); }));
  if (std::ranges::equal(applied, MigrationsOf(db.engine()), {}, {}, &EmbeddedFile::name)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "another version of secateur wrote this database; use the version that last served it");
}

absl::StatusOr<bool> IsUnused(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> used,
                   db.QueryInt("SELECT 1 FROM tokens UNION ALL SELECT 1 FROM hosts LIMIT 1"));
  return !used;
}

absl::Status BackUp(sql::Database& database, const std::string& path, absl::Time now) {
  const std::string draft = path + ".partial";
  absl::Status status = CopyToFile(database, draft);
  // Closing the copy folds its WAL into it and syncs it.
  if (status.ok()) {
    status = sql::OpenSqlite(draft)->Write([&](sql::Connection& copy) {
      return copy.Execute("UPDATE settings SET backup_time = ?", {absl::ToUnixSeconds(now)});
    });
  }
  if (status.ok()) status = RenameDurably(draft, path);
  std::error_code ignored;
  if (!status.ok()) std::filesystem::remove(draft, ignored);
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
