#include <random>

#include "cli/framework/command.h"
#include "cli/serving/shutdown.h"
#include "common/base/status.h"
#include "common/system/files.h"
#include "demo/standin/server.h"

namespace secateur::cli {
namespace {

struct Flags {
  int64_t port = 0;
  std::string script_file;
};

absl::Status Run(const Flags& flags) {
  if (flags.port < 0 || flags.port > UINT16_MAX) return Invalid("--port must be 0 to 65535");
  const Shutdown shutdown;
  standin::Options options{.seed = std::random_device()()};
  if (!flags.script_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.script_file));
    absl::StatusOr<standin::Script> script = standin::ScriptFromJson(text);
    RETURN_IF_ERROR(Within(flags.script_file, script.status()));
    options.script = *std::move(script);
  }
  standin::Provider provider(std::move(options));
  ASSIGN_OR_RETURN(const auto server, standin::Server::Start(provider, flags.port));
  fmt::print("{}\n", server->url());
  std::fflush(stdout);
  shutdown.Wait();
  return absl::OkStatus();
}

void Define(Command demo) {
  Command command =
      demo.Subcommand("provider", "Run only the imitation provider, and print its URL");
  auto& flags = command.State<Flags>();
  command.Flag("--port", flags.port, "Its port on 127.0.0.1; 0 takes any that is free");
  command.Flag("--script", flags.script_file, "A JSON array with an answer for each turn")
      .ValueName("FILE");
  command.OnRun([&] { return Run(flags); });
}

const Registration kDemo("demo", "", Define);

}  // namespace
}  // namespace secateur::cli
