#include "cli/connect/connection.h"

#include <algorithm>

#include <absl/time/clock.h>
#include <unistd.h>

#include "cli/connect/journal.h"
#include "cli/connect/launcher.h"
#include "cli/connect/plan.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "secateur/v1/activity.pb.h"

namespace secateur::connect {
namespace {

// A conversation that has been idle for longer is not counted as running.
constexpr absl::Duration kRunning = absl::Hours(24);

int64_t CountRunning(const Client& client, const cli::LocalApi& api) {
  const auto listed = api.Call<v1::Sessions>("/v1/sessions?limit=10000").value_or(v1::Sessions());
  return std::ranges::count_if(listed.sessions(), [&](const v1::Session& conversation) {
    absl::Time updated;
    return conversation.client() == client.name &&
           absl::ParseTime(absl::RFC3339_full, conversation.updated_at(), &updated, nullptr) &&
           updated > absl::Now() - kRunning;
  });
}

// By file. A proxy's URL is left out, since one that is put back may hold a password.
void SayChanges(const std::vector<Change>& changes, std::string_view done, Lines& said) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Change& change : changes) {
    std::string name = change.kind == Change::Kind::kLauncher   ? "the launcher"
                       : change.kind == Change::Kind::kAppended ? "a line for PATH"
                                                                : Join(change.key, ".");
    if (change.kind == Change::Kind::kRemoval) name = "the removal of " + name;
    names[change.file].push_back(std::move(name));
  }
  for (const auto& [file, changed] : names) {
    said.push_back(fmt::format("{}: {} {}.", file, done, Join(changed)));
  }
}

absl::Status RecordSetup(const SetupRequest& request, const Setup& setup, const Target& target,
                         Journal& journal, Place& place) {
  for (const Route& route : request.routes) {
    if (UsesWebProxy(setup) && route.set && route.set->origin == route.file &&
        IsUnmoved(route, Journal(), target.state)) {
      RETURN_IF_ERROR(journal.Remove(route.file, route.key, place));
    }
  }
  ASSIGN_OR_RETURN(const Lasting lasting, request.client.lasting(request.place, setup));
  for (const Setting& setting : lasting.settings) {
    RETURN_IF_ERROR(journal.Set(setting, place));
    for (const Setup::BaseUrl& base : setup.base_urls) {
      if (base.route.key == setting.key && base.route.set) {
        journal.changes.back().effective = base.route.set->value;
      }
    }
  }
  return lasting.needs_launcher ? AddLauncher(request.client, target.api, journal, place)
                                : absl::OkStatus();
}

// What still stands between a client that is started in this folder and shell, and the agent.
absl::Status SayWhatRemains(const Client& client, const Place& place, const Journal& journal,
                            const v1::AgentState& state, Lines& said) {
  ASSIGN_OR_RETURN(const std::vector<Route> routes, client.routes(place));
  for (const Route& route : routes) {
    if (!route.set) continue;
    if (IsUnmoved(route, Journal(), state)) {
      said.push_back(fmt::format(
          "{} still points {} at the agent's base URL, which changes the client: take it out.",
          route.set->origin, client.command));
    } else if (journal.Changed(route) && !IsAgentUrl(route.url(), state) &&
               journal.Launcher() == nullptr) {
      said.push_back(fmt::format("Here {} still goes direct: {} takes the place of that file.",
                                 Describe(client, route), route.set->origin));
    }
  }
  const Change* launcher = journal.Launcher();
  if (launcher != nullptr && FirstOnPath(client.command, place) != launcher->file) {
    said.push_back(fmt::format("Open a new terminal: this one's PATH does not have {} first.",
                               launcher->file));
  }
  return absl::OkStatus();
}

// A base URL that an earlier `connect` wrote would outrank the web proxy.
bool StaysOnBaseUrl(const SetupRequest& request, const Journal& journal,
                    const v1::AgentState& state, Lines& said) {
  const auto unmoved = std::ranges::find_if(
      request.routes, [&](const Route& route) { return IsUnmoved(route, journal, state); });
  if (unmoved == request.routes.end()) return false;
  said.push_back(fmt::format(
      "{0} is set up with the agent's base URL, which changes how it behaves; `secateur connect "
      "{0}` moves it to the web proxy.",
      request.client.command));
  return true;
}

absl::Status KeepForLaunches(const std::vector<Setting>& settings, const Client& client,
                             Place place, Journal journal, Lines& said) {
  if (settings.empty()) return absl::OkStatus();
  for (const Setting& setting : settings) RETURN_IF_ERROR(journal.Set(setting, place));
  said.push_back(
      fmt::format("{}: added the MCP server `{}`, which is off outside `run`. To remove it: "
                  "secateur connect {} "
                  "--undo",
                  settings.front().file, kLoaderServer, client.command));
  return journal.Commit(place, Journal());
}

}  // namespace

absl::StatusOr<std::vector<Route>> OriginalRoutes(const Client& client, const Place& undone,
                                                  const Journal& journal) {
  ASSIGN_OR_RETURN(std::vector<Route> routes, client.routes(undone));
  for (Route& route : routes) route = journal.WithCarriedGateway(route);
  return routes;
}

bool IsUnmoved(const Route& original, const Journal& journal, const v1::AgentState& state) {
  return PlanRoute(original, state, false).way == Way::kWebProxy &&
         (journal.Changed(original) || IsAgentUrl(original.url(), state));
}

absl::Status Connect(const Client& client, const Place& place, Target& target,
                     const std::function<bool(int64_t)>& may_move, Lines& said) {
  ASSIGN_OR_RETURN(const Journal earlier, Journal::Load(place, client));
  ASSIGN_OR_RETURN(Place undone, earlier.Undone(place));
  undone.folder.clear();
  SetupRequest request{.client = client,
                       .place = undone,
                       .replaces_proxy = true,
                       .proxy_user = std::string(client.name)};
  ASSIGN_OR_RETURN(request.routes, OriginalRoutes(client, undone, earlier));
  const bool moves = std::ranges::any_of(
      request.routes, [&](const Route& route) { return IsUnmoved(route, earlier, target.state); });
  if (const int64_t running = moves ? CountRunning(client, target.api) : 0;
      running > 0 && !may_move(running)) {
    return absl::FailedPreconditionError("nothing was changed; --yes moves it without asking");
  }
  ASSIGN_OR_RETURN(const Setup setup, Prepare(request, target, said));
  if (!UsesAgent(setup)) {
    return absl::FailedPreconditionError(fmt::format("nothing was changed: {} {}", client.command,
                                                     request.routes.empty()
                                                         ? "has no provider yet; log in first"
                                                         : "cannot go through the agent"));
  }

  Journal journal{earlier.file};
  Place changed = undone;
  RETURN_IF_ERROR(RecordSetup(request, setup, target, journal, changed));
  const bool as_it_is = std::ranges::all_of(changed.assumed_files, [&](const auto& file) {
    return place.Read(file.first).value_or("") == file.second.value_or("");
  });
  RETURN_IF_ERROR(journal.Commit(changed, earlier));
  SayChanges(journal.changes, as_it_is ? "already has" : "now has", said);
  if (UsesWebProxy(setup)) {
    said.push_back(fmt::format("{} keeps its vendor's URL, with {} as its web proxy.",
                               client.command, target.state.proxy_url()));
  }
  for (const Setup::BaseUrl& base : setup.base_urls) {
    said.push_back(fmt::format("{} has the base URL {}.", Describe(client, base.route), base.url));
  }
  RETURN_IF_ERROR(SayWhatRemains(client, place, journal, target.state, said));
  said.push_back(fmt::format("To go back: secateur connect {} --undo", client.command));
  return absl::OkStatus();
}

absl::Status Disconnect(const Client& client, const Place& place, const cli::LocalApi& api,
                        Lines& said) {
  ASSIGN_OR_RETURN(const Journal journal, Journal::Load(place, client));
  if (journal.changes.empty()) {
    said.push_back(fmt::format("Nothing to undo: `connect` has not changed {}.", client.command));
    return absl::OkStatus();
  }
  std::vector<Change> outlived;
  ASSIGN_OR_RETURN(const Place undone, journal.Undone(place, &outlived));
  RETURN_IF_ERROR(Journal{journal.file}.Commit(undone, journal));
  std::vector<Change> taken_back = journal.changes;
  std::erase_if(taken_back, [&](const Change& change) {
    return std::ranges::any_of(outlived, [&](const Change& other) {
      return other.file == change.file && other.key == change.key;
    });
  });
  SayChanges(taken_back, "took back", said);
  SayChanges(outlived, "left what has been changed since:", said);
  said.emplace_back(kResumeCost);
  const absl::StatusOr<v1::AgentState> state = api.Call<v1::AgentState>("/v1/state");
  if (state.ok() && state->bound_conversations() > 0) {
    said.push_back(fmt::format("This host has {} that would be affected.",
                               Counted(state->bound_conversations(), "conversation")));
  }
  said.push_back(fmt::format("To finish one as it is: secateur run -- {}", client.command));
  return absl::OkStatus();
}

absl::StatusOr<Launch> PlanLaunch(const std::vector<std::string>& command, const Place& place,
                                  bool by_base_url, Target& target, Lines& said) {
  const Client& client = ClientOfCommand(command);
  const bool is_program = &client == &kSdkProgram;
  ASSIGN_OR_RETURN(const Journal journal, Journal::Load(place, client));
  ASSIGN_OR_RETURN(const Place undone, journal.Undone(place));
  SetupRequest request{.client = client, .place = undone, .proxy_user = std::string(client.name)};
  // A cache is kept warm only while that process lives, whose place the client takes.
  if (std::ranges::any_of(target.state.lists(),
                          [](const auto& list) { return !list.cache().empty(); })) {
    request.proxy_user += fmt::format(".{}", getpid());
  }
  ASSIGN_OR_RETURN(request.routes, OriginalRoutes(client, undone, journal));
  request.by_base_url =
      by_base_url || is_program || StaysOnBaseUrl(request, journal, target.state, said);
  ASSIGN_OR_RETURN(const Setup setup, Prepare(request, target, said));
  if (request.routes.empty()) {
    said.push_back(fmt::format("{} stays direct: it has no provider yet.", client.command));
  }
  Launch launch{command};
  if (!UsesAgent(setup)) return launch;
  if (!target.state.has_web_proxy() && !request.by_base_url) {
    said.push_back(
        fmt::format("this agent does not act as a web proxy, so {} gets a base URL, which changes "
                    "how it behaves. If secateur was upgraded, restart the agent.",
                    client.command));
  }
  const absl::StatusOr<std::vector<Setting>> settings = client.launch(place, setup, launch);
  if (absl::IsFailedPrecondition(settings.status())) {
    said.push_back(
        fmt::format("{} stays as it is: {}.", client.command, Message(settings.status())));
    return Launch{command};
  }
  RETURN_IF_ERROR(settings.status());
  RETURN_IF_ERROR(KeepForLaunches(*settings, client, place, journal, said));
  if (is_program && !by_base_url) RETURN_IF_ERROR(OfferLaunchers(place, launch));
  NoteReplacedVariables(place, launch);
  return launch;
}

}  // namespace secateur::connect
