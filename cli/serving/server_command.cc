#include <filesystem>

#include <absl/time/clock.h>

#include "cli/serving/log_flag.h"
#include "cli/serving/server_flags.h"
#include "cli/serving/shutdown.h"
#include "common/base/numbers.h"
#include "common/base/status.h"
#include "common/sql/postgres.h"
#include "common/sql/sqlite.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "server/runtime/credentials.h"
#include "server/runtime/move.h"
#include "server/store/database.h"

namespace secateur::cli {
namespace {

absl::Status Serve(const ServerFlags& flags) {
  const Shutdown shutdown;
  ASSIGN_OR_RETURN(server::ServerOptions options, flags.Options());
  ASSIGN_OR_RETURN(const auto server, server::Server::Start(std::move(options)));
  log::Info("gRPC on {}, HTTP on {}", server->address().ToString(), server->http_url());
  log::Info("to operate it: export SECATEUR_CONTEXT={}", server->context_file());
  shutdown.Wait();
  return absl::OkStatus();
}

absl::Status RequireDatabaseFile(const std::string& folder) {
  std::error_code error;
  if (std::filesystem::exists(server::DatabasePath(folder), error)) return absl::OkStatus();
  return absl::NotFoundError(fmt::format("there is no {}; name the server's folder with --data",
                                         server::DatabasePath(folder)));
}

absl::Status BackUp(const ServerFlags& flags, const std::string& file) {
  ASSIGN_OR_RETURN(const server::ServerOptions options, flags.Options());
  std::unique_ptr<sql::Database> database;
  if (options.database_url.empty()) {
    RETURN_IF_ERROR(RequireDatabaseFile(options.data_folder));
    database = sql::OpenSqlite(server::DatabasePath(options.data_folder));
  } else {
    ASSIGN_OR_RETURN(database, sql::OpenPostgres(options.database_url));
  }
  if (std::error_code error; std::filesystem::exists(file, error)) {
    return absl::AlreadyExistsError(file + " exists already; name a new file");
  }
  RETURN_IF_ERROR(server::BackUp(*database, file, absl::Now()));
  fmt::print("Wrote {}. Keep a copy of the server's pki folder too: hosts trust no other key.\n",
             file);
  return absl::OkStatus();
}

absl::Status Init(const ServerFlags& flags) {
  ASSIGN_OR_RETURN(const server::ServerOptions options, flags.Options());
  const std::string& folder = options.data_folder;
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  const bool is_new_fleet = !RequireDatabaseFile(folder).ok();
  RETURN_IF_ERROR(server::LoadAuthority(folder, is_new_fleet, absl::Now()).status());
  fmt::print("The fleet's authority is in {}/pki. Give each replica a copy of that folder.\n",
             folder);
  return absl::OkStatus();
}

absl::Status Migrate(const ServerFlags& flags, const std::string& to) {
  ASSIGN_OR_RETURN(const server::ServerOptions options, flags.Options());
  const std::string& url = to.empty() ? options.database_url : to;
  if (url.empty()) return Invalid("name the database with --to URL, or in SECATEUR_DATABASE");
  RETURN_IF_ERROR(RequireDatabaseFile(options.data_folder));
  ASSIGN_OR_RETURN(const server::Moved moved,
                   server::MoveToPostgres(options.data_folder, url, absl::Now()));
  for (const server::CopiedTable& table : moved.tables) {
    fmt::print("{:>12}  {}\n", Thousands(table.rows), table.name);
  }
  fmt::print(
      "The copy was checked row by row. Both ledgers total {}, {} micros spent and {} avoided.\n"
      "{} is untouched. From now on start each server with --database and a copy of {}/pki.\n",
      Counted(moved.totals.requests(), "request"), Thousands(moved.totals.cost_micros()),
      Thousands(moved.totals.avoided_micros()), server::DatabasePath(options.data_folder),
      options.data_folder);
  return absl::OkStatus();
}

void Define(Command command) {
  ServerFlags& flags = ServerFlags::Of(command, /*beside_agent=*/false);
  const LogFlag& log_flag = LogFlag::Of(command);
  command.Example("secateur server --data /var/lib/secateur --listen 0.0.0.0:7430");
  command.OnRun([&] {
    log_flag.Apply();
    return Serve(flags);
  });

  Command backup = command.Subcommand("backup", "Copy the database, also while it is serving");
  auto& file = backup.State<std::string>();
  backup.Flag("FILE", file, "The SQLite file to make").Required().ValueName("");
  flags.AddFolderFlag(backup);
  flags.AddDatabaseFlags(backup);
  backup.Example("secateur server backup --data /var/lib/secateur /backups/monday.db");
  backup.OnRun([&] { return BackUp(flags, file); });

  Command init = command.Subcommand(
      "init", "Create the certificate authority for replicas to share, and exit");
  flags.AddFolderFlag(init);
  init.Example("secateur server init --data fleet");
  init.OnRun([&] { return Init(flags); });

  Command migrate = command.Subcommand("migrate", "Copy a stopped server's fleet to PostgreSQL");
  auto& to = migrate.State<std::string>();
  migrate.Flag("--to", to, "An empty database (default: SECATEUR_DATABASE)").ValueName("URL");
  flags.AddFolderFlag(migrate);
  migrate.Example("secateur server migrate --data /var/lib/secateur --to postgres://db/secateur");
  migrate.OnRun([&] { return Migrate(flags, to); });
}

const Registration kServer("server", "Run the server that holds a fleet's lists, prices and costs",
                           Define);

}  // namespace
}  // namespace secateur::cli
