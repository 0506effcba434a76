#pragma once

#include <string>

#include "cli/framework/command.h"
#include "server/runtime/server.h"

namespace secateur::cli {

// The flags that `server` and `up` share.
class ServerFlags {
 public:
  // The result lasts until the command has run. Beside an agent, whose flags have the plain names,
  // --listen and the TLS flags become --server-listen and so on.
  static ServerFlags& Of(Command command, bool beside_agent);

  // For a subcommand to take these flags too.
  void AddFolderFlag(Command command);
  void AddDatabaseFlags(Command command);

  absl::StatusOr<server::ServerOptions> Options() const;

 private:
  server::ServerOptions options_;
  std::string database_file_;
  std::string webhook_file_;
  std::string keep_minutes_ = "31d";
  std::string keep_hours_ = "forever";
  std::string keep_days_ = "forever";
  std::string forget_hosts_after_ = "30d";
  std::string certificate_lifetime_ = "30d";
};

}  // namespace secateur::cli
