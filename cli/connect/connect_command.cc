#include <iostream>

#include <unistd.h>

#include "cli/connect/connection.h"
#include "cli/connect/service.h"
#include "cli/connect/trust.h"
#include "common/base/numbers.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

using connect::ServiceState;

struct Flags {
  std::string client;
  bool undo = false;
  bool yes = false;
  bool service = false;
};

// No answer at all is a no.
bool Confirms(std::string_view question) {
  fmt::print("{} [y/N] ", question);
  std::fflush(stdout);
  std::string answer;
  if (!std::getline(std::cin, answer) || isatty(STDIN_FILENO) == 0) fmt::print("\n");
  answer = Lowercase(Trim(answer));
  return answer == "y" || answer == "yes";
}

bool MayMove(const Flags& flags, const connect::Client& client, int64_t running) {
  fmt::print(
      "{0} reaches the agent by a base URL, and has had {1} there in the last day. It sends other "
      "requests through the web proxy, so one that is resumed after the move pays for its prompt "
      "again, and may lose its earlier thinking. To finish one as it began: secateur run "
      "--base-url -- {0}\n",
      client.command, Counted(running, "conversation"));
  return flags.yes || Confirms("Move it now?");
}

// Returns whether a service will keep the agent running.
absl::StatusOr<bool> OfferService(const Flags& flags, const connect::Place& place,
                                  bool agent_runs) {
  // Root cannot reach another user's service manager.
  const ServiceState state =
      getuid() == geteuid() ? connect::FindService() : ServiceState::kNoSystemd;
  if (state == ServiceState::kEnabled) return true;
  if (state == ServiceState::kNoSystemd) {
    if (!flags.service) return false;
    return absl::FailedPreconditionError("--service needs the user's own systemd");
  }
  const std::string unit = connect::UserUnit(place);
  if (!flags.service &&
      (isatty(STDIN_FILENO) == 0 ||
       !Confirms(fmt::format("A connected client needs the agent. Install the user service {}, "
                             "which starts it when you log in?",
                             unit)))) {
    return false;
  }
  RETURN_IF_ERROR(connect::InstallService(place, !agent_runs));
  fmt::print("Enabled the user service {}. {}\n", unit,
             agent_runs ? fmt::format("It takes over at your next login, with the flags in "
                                      "SECATEUR_FLAGS of ~/.config/secateur/{}.env.",
                                      unit.substr(unit.find('-') + 1))
                        : "It is running.");
  return true;
}

absl::Status Connect(const Flags& flags, const connect::Client& client, const connect::Place& place,
                     const LocalApi& api, connect::Lines& said) {
  absl::StatusOr<v1::AgentState> state = connect::TrustedState(api);
  const bool absent = absl::IsUnavailable(state.status());
  bool has_service = false;
  if (absent) {
    ASSIGN_OR_RETURN(has_service, OfferService(flags, place, false));
    state = connect::TrustedState(api);
  }
  if (absl::IsUnavailable(state.status())) {
    return absl::UnavailableError(fmt::format(
        "{0}. Nothing was changed, since a connected {1} fails without the agent. --service "
        "installs the user service, and `secateur run -- {1}` needs none",
        Message(state.status()), client.command));
  }
  RETURN_IF_ERROR(state.status());
  connect::Target target{api, *std::move(state)};
  RETURN_IF_ERROR(connect::Connect(
      client, place, target, [&](int64_t running) { return MayMove(flags, client, running); },
      said));
  for (const std::string& line : std::exchange(said, {})) fmt::print("{}\n", Printable(line));
  if (!absent) {
    ASSIGN_OR_RETURN(has_service, OfferService(flags, place, true));
  }
  if (!has_service) {
    said.push_back(fmt::format(
        "No service keeps the agent running. While it is down, plain `{0}` may fail to connect; "
        "`secateur run -- {0}` starts one by itself. `secateur connect {0} --service` installs the "
        "user service.",
        client.command));
  }
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags, const LocalApi& api) {
  const absl::StatusOr<const connect::Client*> found = connect::FindClient(flags.client);
  if (!found.ok()) {
    return Invalid("{}; start any other program with `secateur run -- COMMAND`",
                   Message(found.status()));
  }
  const connect::Place place = connect::Place::Here();
  if (place.Home().empty()) return Invalid("set HOME, under which clients keep their settings");
  const connect::AsOwnerOf owner(place.Home());
  connect::Lines said;
  absl::Status status = flags.undo ? Disconnect(**found, place, api, said)
                                   : Connect(flags, **found, place, api, said);
  for (const std::string& line : said) fmt::print("{}\n", Printable(line));
  return status;
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("CLIENT", flags.client, "claude, codex, gemini or opencode").Required();
  command.Flag("--undo", flags.undo, "Put its settings back as they were");
  command.Flag("-y,--yes", flags.yes, "Switch from a base URL to the web proxy without asking");
  command.Flag("--service", flags.service, "Install the user service without asking");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur connect claude");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kConnect(
    "connect",
    "Make a client go through the agent every time it starts\n"
    "Changes the client's own settings and records what they were, so that --undo can put them "
    "back. A connected client needs the agent to be running.",
    Define);

}  // namespace
}  // namespace secateur::cli
