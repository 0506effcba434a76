#include <filesystem>

#include "agent/runtime/local_halt.h"
#include "cli/context/local_api.h"
#include "cli/context/operator.h"
#include "cli/lists/edit.h"
#include "cli/output/figures.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::cli {
namespace {

struct Flags {
  bool local = false;
  bool strict = false;
  bool undo = false;
  std::string data_folder;

  v1::Halt Halt() const {
    if (undo) return v1::HALT_UNSPECIFIED;
    return strict ? v1::HALT_STRICT : v1::HALT_OBSERVE;
  }
};

void PrintEffect(v1::Halt halt, std::string_view whom, int64_t bound, std::string_view flag) {
  const std::string conversations =
      Counted(bound, "conversation") +
      " whose earlier reasoning the provider would reject with other tools";
  if (halt == v1::HALT_UNSPECIFIED) {
    fmt::print("{} is no longer halted: new conversations get their lists again.\n", whom);
    return;
  }
  if (halt == v1::HALT_STRICT) {
    fmt::print("{} is halted: no request is changed, not even in {}.\n", whom, conversations);
  } else {
    fmt::print("{} is halted: no list cuts anything, except in {}.\n", whom, conversations);
  }
  fmt::print("`secateur halt{} --undo` ends it.\n", flag);
}

absl::Status HaltFleet(const Flags& flags, const Operator& server) {
  v1::SetHaltRequest request;
  request.set_halt(flags.Halt());
  absl::Status status =
      server.Ask<v1::SetHaltResponse>(request, [](const v1::SetHaltResponse& response) {
        PrintEffect(response.halt(), "The fleet", response.reach().bound_conversations(), "");
        PrintAway(response.reach());
      });
  if (!absl::IsUnavailable(status) && !absl::IsFailedPrecondition(status)) return status;
  return {status.code(), fmt::format("{}. For this host alone, add --local", Message(status))};
}

// For an agent that is not running, or whose API is off loopback.
absl::Status HaltOnDisk(const Flags& flags, const std::string& folder, const Operator& output) {
  RETURN_IF_ERROR(agent::SetLocalHalt(folder, flags.Halt()));
  v1::AgentState state;
  state.set_data_folder(folder);
  state.set_halt(flags.Halt());
  output.Show(state, [&](const auto&) {
    fmt::print("The agent whose data is in {} is {}, now or when it next starts.\n", folder,
               flags.undo ? "no longer halted" : "halted");
  });
  return absl::OkStatus();
}

absl::Status HaltHost(const Flags& flags, const LocalApi& api, const Operator& output) {
  const std::string folder = flags.data_folder.empty() ? DefaultAgentFolder() : flags.data_folder;
  std::error_code unreadable;
  const bool has_folder = std::filesystem::exists(folder + "/agent.db", unreadable);
  if (!flags.data_folder.empty()) {
    return has_folder ? HaltOnDisk(flags, folder, output)
                      : Invalid("{} is not an agent's data folder", folder);
  }
  const char* mode = flags.undo ? "off" : flags.strict ? "strict" : "observe";
  const auto state = api.Call<v1::AgentState>(fmt::format("/v1/halt?mode={}", mode), "POST");
  if (!state.ok()) {
    // An agent that answered may be another than the one whose folder this is.
    const bool answered =
        absl::IsPermissionDenied(state.status()) || absl::IsUnknown(state.status());
    if (has_folder && !api.named() && !answered) return HaltOnDisk(flags, folder, output);
    return {state.status().code(),
            fmt::format("{}. Or name the agent's folder with --data", Message(state.status()))};
  }
  output.Show(*state, [&](const auto&) {
    if (flags.undo && state->halt() != v1::HALT_UNSPECIFIED) {
      fmt::print("This host's own halt is over, but the {} still halts it.\n", state->halted_by());
    } else {
      PrintEffect(state->halt(), "This host", state->bound_conversations(), " --local");
    }
  });
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("--local", flags.local, "Only this host; needs no server");
  command.Flag(
      "--strict", flags.strict,
      "Change no request at all, even if running conversations lose their earlier reasoning");
  command.Flag("--undo", flags.undo, "End the halt");
  command
      .Flag("--data", flags.data_folder,
            "With --local: the agent's data folder, for when its API does not answer")
      .ValueName("DIR");
  const LocalApi& api = LocalApi::Of(command);
  const Operator& server = Operator::Of(command);
  command.OnRun([&] {
    if (!flags.local && !flags.data_folder.empty()) return Invalid("--data goes with --local");
    return flags.local ? HaltHost(flags, api, server) : HaltFleet(flags, server);
  });
}

const Registration kHalt("halt",
                         "Stop cutting tools at once, in the whole fleet or on this host\n"
                         "Requests still go through the agent and are still metered. A running "
                         "conversation keeps its current tools if the provider would otherwise "
                         "reject its earlier reasoning, unless you add --strict.",
                         Define);

}  // namespace
}  // namespace secateur::cli
