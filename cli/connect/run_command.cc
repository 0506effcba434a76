#include <algorithm>
#include <cstdlib>
#include <optional>

#include "agent/runtime/agent.h"
#include "cli/connect/connection.h"
#include "cli/connect/foreground.h"
#include "cli/connect/launcher.h"
#include "cli/connect/started_agent.h"
#include "cli/connect/trust.h"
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
  bool base_url = false;
  bool quiet = false;
};

void Say(std::string_view line) { fmt::print(stderr, "secateur: {}\n", Printable(line)); }

// What an enclosing `run` has set is for neither the command nor an agent.
void TakeEnvironment(const connect::Place& place) {
  for (const auto& [name, value] : CurrentEnvironment()) {
    if (!place.environment.contains(name)) {
      unsetenv(name.c_str());
    } else if (place.Variable(name) != value) {
      setenv(name.c_str(), place.Variable(name).c_str(), 1);
    }
  }
}

absl::StatusOr<Launch> Plan(const Flags& flags, const connect::Place& place,
                            connect::Target target) {
  connect::Lines said;
  auto launch = PlanLaunch(flags.command, place, flags.base_url, target, said);
  if (!flags.quiet) std::ranges::for_each(said, Say);
  if (!launch.ok()) return launch;
  if (target.api.named()) launch->environment["SECATEUR_API"] = target.api.Url();
  std::string& program = launch->arguments.front();
  if (connect::IsLauncher(connect::FirstOnPath(program, place))) {
    const std::string real = connect::RealProgram(program, place);
    if (real.empty()) return Invalid("{} is not installed: PATH has only its launcher", program);
    program = real;
  }
  return launch;
}

int ExitCodeOf(const absl::StatusOr<int>& ran) {
  if (ran.ok()) return *ran;
  Say(Message(ran.status()));
  return absl::IsNotFound(ran.status()) ? kNotFound : kNotExecutable;
}

// On free ports, and for this command alone.
absl::StatusOr<int> RunWithOwnAgent(const Flags& flags, connect::Place place,
                                    std::optional<agent::JoinOptions> join) {
  ASSIGN_OR_RETURN(const TemporaryFolder folder, TemporaryFolder::Make("secateur-run"));
  place.scratch_folder = folder.path();
  if (join) join->ephemeral = true;
  agent::AgentOptions options{.upstreams = flags.upstreams, .join = std::move(join)};
  options.proxy.listen.port = options.api_listen.port = 0;
  ASSIGN_OR_RETURN(options.proxy.egress, agent::EgressFromEnvironment(std::getenv));
  // The user's own folder has the host's file, and the pins of earlier conversations.
  absl::StatusOr<std::unique_ptr<agent::Agent>> started;
  if (!options.join && !connect::IsOthersHome(place.Home())) {
    options.data_folder = DefaultAgentFolder();
    started = agent::Agent::Start(options);
  }
  if (!started.ok()) {
    options.data_folder = folder.path();
    started = agent::Agent::Start(options);
  }
  ASSIGN_OR_RETURN(const auto agent, std::move(started));
  // A job must not fail for want of a saving.
  if (agent::Uplink* uplink = agent->uplink()) {
    const absl::Status joined = uplink->WaitForConfig(kConfigTimeout);
    if (!joined.ok()) Say(fmt::format("running with no lists: {}", Message(joined)));
  }
  const LocalApi api(agent->api_url());
  ASSIGN_OR_RETURN(v1::AgentState state, api.Call<v1::AgentState>("/v1/state"));
  ASSIGN_OR_RETURN(const Launch launch, Plan(flags, place, {api, std::move(state)}));
  const int exit_code = ExitCodeOf(RunToEnd(launch));
  agent->Drain(kDrainTimeout);
  return exit_code;
}

// The running agent's state, after starting it if need be.
absl::StatusOr<v1::AgentState> FindAgent(const connect::Place& place, const LocalApi& api) {
  const absl::Status held = connect::HoldAgent(place);
  absl::StatusOr<v1::AgentState> state = connect::TrustedState(api);
  if (!absl::IsUnavailable(state.status())) return state;
  RETURN_IF_ERROR(held);
  RETURN_IF_ERROR(connect::StartAgent(place, api));
  return connect::TrustedState(api);
}

absl::StatusOr<int> Run(const Flags& flags, const LocalApi& api, const JoinFlags& join_flags) {
  if (flags.command.empty()) return Invalid("name a command, as in `secateur run -- claude`");
  const connect::Place place = connect::Place::Here();
  TakeEnvironment(place);
  ASSIGN_OR_RETURN(std::optional<agent::JoinOptions> join, join_flags.Options());
  if (join) return RunWithOwnAgent(flags, place, std::move(join));
  if (!flags.upstreams.empty()) {
    return Invalid("--upstream needs --join; a running agent has its upstreams already");
  }
  std::optional<connect::AsOwnerOf> owner(std::in_place, place.Home());
  absl::StatusOr<v1::AgentState> state = FindAgent(place, api);
  if (!state.ok()) {
    owner.reset();
    Say(fmt::format("{}. This command gets an agent of its own.", Message(state.status())));
    return RunWithOwnAgent(flags, place, std::nullopt);
  }
  ASSIGN_OR_RETURN(const Launch launch, Plan(flags, place, {api, *std::move(state)}));
  owner.reset();
  return ExitCodeOf(Become(launch));
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("COMMAND", flags.command, "After --: a coding agent, or any program on an SDK");
  command.Rest(flags.command);
  command.Flag("-q,--quiet", flags.quiet, "Do not print which traffic goes through the agent");
  command.Flag(
      "--base-url", flags.base_url,
      "Reach the agent by a base URL, not as a web proxy; for a conversation that began that way");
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

const Registration kRun("run",
                        "Run one command with its LLM requests going through the agent\n"
                        "Only that command is affected. If no agent is running, one is started for "
                        "as long as the command runs.",
                        Define);

}  // namespace
}  // namespace secateur::cli
