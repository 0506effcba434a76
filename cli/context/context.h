#pragma once

#include <string>

#include "cli/framework/command.h"
#include "common/rpc/client.h"

// Where commands find their data and their server.
namespace secateur::cli {

// $XDG_DATA_HOME/secateur, by default ~/.local/share/secateur. `up` keeps admin.yaml there, with
// the server's data, and its agent's data in DefaultAgentFolder.
std::string DefaultDataFolder();
std::string DefaultAgentFolder();
// What `secateur login` writes. While it is there, it is the default context.
std::string LoginContextFile();

// The flags of an operator command.
class Context {
 public:
  // Declares --context, which SECATEUR_CONTEXT also sets. The result lasts until the command has
  // run. Declare gives the flag to a subcommand too.
  static Context& Of(Command command);
  void Declare(Command command);

  // Whether the user named a context, or `login` or a default `up` has left one.
  bool Exists() const;

  // Reads the context, whose token SECATEUR_OPERATOR_TOKEN replaces. It does not reach the server
  // yet.
  absl::StatusOr<rpc::Client> Connect() const;

  // For a command that makes one call.
  template <typename Response>
  absl::StatusOr<Response> Call(const google::protobuf::Message& request) const {
    const absl::StatusOr<rpc::Client> client = Connect();
    if (!client.ok()) return client.status();
    return client->Call<Response>(request);
  }

 private:
  // Empty if the user named none.
  std::string Named() const;

  std::string file_;
};

}  // namespace secateur::cli
