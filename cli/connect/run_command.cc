#include <cstdlib>
#include <filesystem>

#include "agent/runtime/agent.h"
#include "cli/connect/connection.h"
#include "cli/connect/foreground.h"
#include "cli/context/context.h"
#include "cli/serving/join_flags.h"
#include "common/base/text.h"
#include "common/system/temporary_folder.h"

namespace secateur::cli {
namespace {

constexpr absl::Duration kConfigTimeout = absl::Seconds(10);
constexpr absl::Duration kDrainTimeout = absl::Seconds(5);
// As shells report them.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

struct Flags {
  std::vector<std::string> command;
  std::vector<std::string> upstreams;
  bool quiet = false;
};

void Say(std::string_view line) { fmt::print(stderr, "secateur: {}\n", Printable(line)); }

absl::StatusOr<Launch> Plan(const Flags& flags, const LocalApi& api) {
  connect::Lines said;
  auto launch = PlanLaunch(flags.command, connect::Place::Here(), api, DefaultDataFolder(), said);
  if (flags.quiet) return launch;
  for (const std::string& line : said) Say(line);
  return launch;
}

int ExitCodeOf(const absl::StatusOr<int>& ran) {
  if (ran.ok()) return *ran;
  Say(Message(ran.status()));
  return absl::IsNotFound(ran.status()) ? kNotFound : kNotExecutable;
}

absl::StatusOr<int> RunWithOwnAgent(const Flags& flags, agent::JoinOptions join) {
  ASSIGN_OR_RETURN(const TemporaryFolder folder, TemporaryFolder::Make("secateur-run"));
  join.ephemeral = true;
  agent::AgentOptions options{
      .data_folder = folder.path(), .upstreams = flags.upstreams, .join = std::move(join)};
  options.proxy.listen.port = options.api_listen.port = 0;
  ASSIGN_OR_RETURN(options.proxy.egress, agent::EgressFromEnvironment(std::getenv));
  ASSIGN_OR_RETURN(const auto agent, agent::Agent::Start(std::move(options)));
  // A job must not fail for want of a saving.
  if (const absl::Status joined = agent->uplink()->WaitForConfig(kConfigTimeout); !joined.ok()) {
    Say(fmt::format("running with no lists: {}", Message(joined)));
  }
  ASSIGN_OR_RETURN(Launch launch, Plan(flags, LocalApi(agent->api_url())));
  launch.environment["SECATEUR_API"] = agent->api_url();
  const int exit_code = ExitCodeOf(RunToEnd(launch));
  agent->Drain(kDrainTimeout);
  return exit_code;
}

absl::StatusOr<int> Run(const Flags& flags, const LocalApi& api, const JoinFlags& join_flags) {
  if (flags.command.empty()) return Invalid("name a command, as in `secateur run -- claude`");
  ASSIGN_OR_RETURN(std::optional<agent::JoinOptions> join, join_flags.Options());
  if (join) return RunWithOwnAgent(flags, *std::move(join));
  if (!flags.upstreams.empty()) {
    return Invalid("--upstream needs --join; a running agent has its upstreams already");
  }
  ASSIGN_OR_RETURN(const Launch launch, Plan(flags, api));
  return ExitCodeOf(Become(launch));
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("COMMAND", flags.command, "After --: a coding agent, or any program on an SDK");
  command.Rest(flags.command);
  command.Flag("-q,--quiet", flags.quiet, "Leave out the notes on what goes through the agent");
  const LocalApi& api = LocalApi::Of(command);
  const JoinFlags& join = JoinFlags::Of(command);
  command.Flag("--upstream", flags.upstreams, "With --join: add or replace an upstream")
      .ValueName("NAME=URL");
  command.Example(
      "secateur run -- claude --resume\n"
      "  secateur run --join fleet.example.com:7430 --token-file token -- codex exec PROMPT");
  command.OnRun([command, &flags, &api, &join] {
    const absl::StatusOr<int> exit_code = Run(flags, api, join);
    if (exit_code.ok()) command.SetExitCode(*exit_code);
    return exit_code.status();
  });
}

const Registration kRun("run", "Run one command through the agent, or a throwaway one with --join",
                        Define);

}  // namespace
}  // namespace secateur::cli
