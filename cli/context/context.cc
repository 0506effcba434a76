#include "cli/context/context.h"

#include <cstdlib>
#include <filesystem>

#include "common/base/status.h"
#include "common/rpc/context_file.h"

namespace secateur::cli {
namespace {

constexpr const char* kTokenVariable = "SECATEUR_OPERATOR_TOKEN";

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string DefaultContextFile() {
  std::error_code unreadable;
  return std::filesystem::exists(LoginContextFile(), unreadable)
             ? LoginContextFile()
             : DefaultDataFolder() + "/admin.yaml";
}

}  // namespace

std::string DefaultDataFolder() {
  // The XDG specification has a relative path ignored.
  const std::string data = Environment("XDG_DATA_HOME");
  if (data.starts_with('/')) return data + "/secateur";
  const std::string home = Environment("HOME");
  return (home.empty() ? "." : home) + "/.local/share/secateur";
}

std::string DefaultAgentFolder() { return DefaultDataFolder() + "/agent"; }

std::string LoginContextFile() { return DefaultDataFolder() + "/login.yaml"; }

Context& Context::Of(Command command) {
  Context& context = command.State<Context>();
  context.Declare(command);
  return context;
}

// Not FromEnvironment: the parent command's would overwrite what a subcommand's flag has set.
void Context::Declare(Command command) {
  command
      .Flag("--context", file_,
            "The server's admin.yaml (default: $SECATEUR_CONTEXT, or that of `login` or `up`)")
      .ValueName("FILE");
}

std::string Context::Named() const {
  return file_.empty() ? Environment("SECATEUR_CONTEXT") : file_;
}

bool Context::Exists() const {
  std::error_code unreadable;
  return !Named().empty() || std::filesystem::exists(DefaultContextFile(), unreadable);
}

absl::StatusOr<rpc::Client> Context::Connect() const {
  if (!Exists()) {
    return absl::FailedPreconditionError(
        "no server is known: start one with `secateur up`, run `secateur login`, or name a "
        "server's admin.yaml with "
        "--context or SECATEUR_CONTEXT");
  }
  ASSIGN_OR_RETURN(rpc::Endpoint endpoint,
                   rpc::ReadContextFile(Named().empty() ? DefaultContextFile() : Named()));
  if (const std::string typed = Environment(kTokenVariable); !typed.empty()) {
    const absl::StatusOr<std::string> token = rpc::ParseOperatorToken(typed);
    RETURN_IF_ERROR(Within(kTokenVariable, token.status()));
    endpoint.token = *token;
  }
  return rpc::Client(std::move(endpoint));
}

}  // namespace secateur::cli
