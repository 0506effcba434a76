#include <algorithm>
#include <cstdio>
#include <utility>

#include "cli/context/context.h"
#include "cli/serving/agent_flags.h"
#include "cli/serving/local_fleet.h"
#include "cli/serving/log_flag.h"
#include "cli/serving/server_flags.h"
#include "cli/serving/shutdown.h"
#include "cli/serving/sign_in_link.h"
#include "common/base/status.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::cli {
namespace {

// The server is in this process, so only a machine in trouble takes this long.
constexpr absl::Duration kFirstConfig = absl::Seconds(30);
constexpr absl::Duration kFirstRetry = absl::Milliseconds(250);
constexpr absl::Duration kLongestRetry = absl::Minutes(1);

void PrintWelcome(const server::Server& server, const agent::Agent& agent, const std::string& link,
                  bool is_default) {
  fmt::print(
      "secateur is up. Its dashboard:\n\n  {1}\n\n"
      "Start a client through it, as in `secateur run -- claude`. For a program on an SDK, set:\n\n"
      "  export ANTHROPIC_BASE_URL={0}/anthropic\n"
      "  export OPENAI_BASE_URL={0}/openai/v1\n"
      "  export GOOGLE_GEMINI_BASE_URL={0}/gemini\n\n",
      agent.proxy_url(), link);
  fmt::print("Then, in another terminal:\n\n");
  if (!is_default) fmt::print("  export SECATEUR_CONTEXT={}\n", server.context_file());
  if (agent.api_url() != "http://" + agent::AgentOptions().api_listen.ToString()) {
    fmt::print("  export SECATEUR_API={}\n", agent.api_url());
  }
  fmt::print(
      "  secateur tools recommend                        # what you could cut\n"
      "  secateur lists set default --remove TOOL,TOOL   # cut it\n"
      "  secateur usage                                  # spend and savings\n\n"
      "Server: {} (HTTP), {} (gRPC). Agent's API: {}.\n",
      server.http_url(), server.address().ToString(), agent.api_url());
  std::fflush(stdout);
}

absl::Status Run(const ServerFlags& server_flags, const AgentFlags& agent_flags,
                 const std::vector<std::string>& label_words) {
  const Shutdown shutdown;
  ASSIGN_OR_RETURN(const Labels labels, ParseLabels(label_words));
  ASSIGN_OR_RETURN(const server::ServerOptions server_options, server_flags.Options());
  ASSIGN_OR_RETURN(agent::AgentOptions options,
                   agent_flags.Options(server_options.data_folder + "/agent"));
  const bool has_served = agent::IsEnrolled(options.data_folder);
  absl::StatusOr<std::unique_ptr<server::Server>> server = server::Server::Start(server_options);
  if (server.ok()) {
    ASSIGN_OR_RETURN(options.join, LocalJoin(**server, options.data_folder, "", labels));
  } else if (has_served && !absl::IsInvalidArgument(server.status())) {
    options.join = EnrolledJoin(server_options.listen, "", labels);
  } else {
    return server.status();
  }
  ASSIGN_OR_RETURN(const auto agent, agent::Agent::Start(std::move(options)));

  const auto welcome = [&]() -> absl::Status {
    if (!has_served) RETURN_IF_ERROR(agent->uplink()->WaitForConfig(kFirstConfig));
    ASSIGN_OR_RETURN(const std::string link, MakeSignInLink(**server));
    PrintWelcome(**server, *agent, link, server_options.data_folder == DefaultDataFolder());
    return absl::OkStatus();
  };
  if (!has_served) RETURN_IF_ERROR(welcome());
  // Clients depend on the agent, so from its second start on, the server's trouble stops nothing.
  Worker starting;
  if (has_served) {
    starting.Start([&, wait = kFirstRetry, logged = absl::Status()]() mutable {
      if (!server.ok() && !logged.ok()) server = server::Server::Start(server_options);
      const absl::Status status = server.ok() ? welcome() : server.status();
      if (status.ok()) return absl::InfiniteDuration();
      if (std::exchange(logged, status) != status) {
        log::Error("the server is not working: {}; requests go on through {}, on the last config",
                   Message(status), agent->proxy_url());
      }
      return std::exchange(wait, std::min(2 * wait, kLongestRetry));
    });
  }
  shutdown.Wait();
  starting.Stop();
  return shutdown.Drain(*agent, [&] { server = absl::CancelledError(); });
}

void Define(Command command) {
  const AgentFlags& agent_flags = AgentFlags::Of(command);
  auto& labels = command.State<std::vector<std::string>>();
  command.Flag("--label", labels, "A label for this host; may be repeated").ValueName("KEY=VALUE");
  const ServerFlags& server_flags = ServerFlags::Of(command, /*beside_agent=*/true);
  const LogFlag& log_flag = LogFlag::Of(command);
  command.Example("secateur up --upstream anthropic=https://gateway.example.com");
  command.OnRun([&] {
    log_flag.Apply();
    return Run(server_flags, agent_flags, labels);
  });
}

const Registration kUp("up",
                       "Run a server and an agent for this one machine\n"
                       "The agent is the proxy that your coding agents go through. The server "
                       "keeps the lists and the costs, and serves the dashboard. For more than one "
                       "machine, use `secateur server` and `secateur agent`.",
                       Define);

}  // namespace
}  // namespace secateur::cli
