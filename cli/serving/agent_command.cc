#include <cstdlib>

#include "cli/context/context.h"
#include "cli/serving/agent_flags.h"
#include "cli/serving/join_flags.h"
#include "cli/serving/log_flag.h"
#include "cli/serving/shutdown.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/log.h"

namespace secateur::cli {
namespace {

absl::Status Run(const std::string& folder, const AgentFlags& flags, const JoinFlags& join) {
  // The uplink's connection is always being read, so gRPC need not wake to check on it.
  setenv("GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS", "0", /*overwrite=*/0);
  const Shutdown shutdown;
  ASSIGN_OR_RETURN(agent::AgentOptions options,
                   flags.Options(folder.empty() ? DefaultAgentFolder() : folder));
  ASSIGN_OR_RETURN(options.join, join.Options());
  ASSIGN_OR_RETURN(const auto agent, agent::Agent::Start(std::move(options)));
  log::Info("proxy on {} for the upstreams {}", agent->proxy_url(), Join(agent->upstream_names()));
  log::Info("local API on {}", agent->api_url());
  shutdown.Wait();
  return shutdown.Drain(*agent);
}

void Define(Command command) {
  auto& folder = command.State<std::string>();
  command.Flag("--data", folder, "The agent's data folder (default: ~/.local/share/secateur/agent)")
      .ValueName("DIR");
  const AgentFlags& flags = AgentFlags::Of(command);
  const JoinFlags& join = JoinFlags::Of(command);
  const LogFlag& log_flag = LogFlag::Of(command);
  command.Example("secateur agent --join fleet.example.com:7430 --token-file token");
  command.OnRun([&] {
    log_flag.Apply();
    return Run(folder, flags, join);
  });
}

const Registration kAgent("agent", "Run this host's agent: the proxy that cuts tools from requests",
                          Define);

}  // namespace
}  // namespace secateur::cli
