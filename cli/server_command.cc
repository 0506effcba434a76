#include <filesystem>

#include <absl/time/clock.h>

#include "cli/local_fleet/server_flags.h"
#include "cli/serving/log_flag.h"
#include "cli/serving/shutdown.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/sql/sqlite/sqlite.h"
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

struct BackupFlags {
  std::string data_folder;
  std::string file;
};

absl::Status BackUp(const BackupFlags& flags) {
  namespace fs = std::filesystem;
  const std::string& folder = flags.data_folder;
  const std::string source = server::DatabasePath(folder);
  std::error_code error;
  if (!fs::exists(source, error)) {
    return absl::NotFoundError(
        fmt::format("there is no {}; name the server's folder with --data", source));
  }
  if (fs::exists(flags.file, error)) {
    return absl::AlreadyExistsError(flags.file + " exists already; name a new file");
  }
  RETURN_IF_ERROR(server::BackUp(*sql::OpenSqlite(source), flags.file, absl::Now()));
  fmt::print("Wrote {}. Keep a copy of {}/pki too: hosts trust no other key.\n", flags.file,
             folder);
  return absl::OkStatus();
}

void Define(Command command) {
  const ServerFlags& flags = ServerFlags::Of(command, /*beside_agent=*/false);
  const LogFlag& log_flag = LogFlag::Of(command);
  command.Example("secateur server --data /var/lib/secateur --listen 0.0.0.0:7430");
  command.OnRun([&] {
    log_flag.Apply();
    return Serve(flags);
  });

  Command backup = command.Subcommand("backup", "Copy the database, also while it is serving");
  auto& backup_flags = backup.State<BackupFlags>();
  backup.Flag("FILE", backup_flags.file, "The copy to make").Required().ValueName("");
  backup.Flag("--data", backup_flags.data_folder, "The server's folder").ValueName("DIR");
  backup.Example("secateur server backup --data /var/lib/secateur /backups/monday.db");
  backup.OnRun([&] {
    if (backup_flags.data_folder.empty()) {
      ASSIGN_OR_RETURN(const server::ServerOptions options, flags.Options());
      backup_flags.data_folder = options.data_folder;
    }
    return BackUp(backup_flags);
  });
}

const Registration kServer("server", "Run a fleet's server", Define);

}  // namespace
}  // namespace secateur::cli
