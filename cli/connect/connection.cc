#include "cli/connect/connection.h"

#include <algorithm>
#include <filesystem>

#include "cli/connect/journal.h"
#include "cli/connect/layers.h"
#include "cli/connect/plan.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

absl::StatusOr<std::unique_ptr<Settings>> ReadSettings(const std::string& file) {
  ASSIGN_OR_RETURN(std::string text, Exists(file) ? ReadFile(file) : std::string());
  return ParseSettings(SyntaxOf(file), std::move(text), file);
}

// Empty if the route stays direct.
absl::StatusOr<std::string> UrlThroughAgent(const Client& client, const BaseUrlSetting& route,
                                            const cli::LocalApi& api, v1::AgentState& state,
                                            Lines& said) {
  ASSIGN_OR_RETURN(const Plan plan, Prepare(route, api, state));
  if (plan.url.empty()) {
    said.push_back(fmt::format("{} stays direct: {}.", Describe(client, route), plan.reason));
  } else if (!plan.new_upstream.empty()) {
    said.push_back(fmt::format("Added {} to {} as the upstream `{}`.", plan.new_upstream_url,
                               state.config_file(), plan.new_upstream));
  }
  return plan.url;
}

// `route` is as it was before any earlier Connect. The journal is written first: a change that it
// lacked could not be undone.
absl::Status Write(const BaseUrlSetting& route, const std::string& url, Journal& journal) {
  ASSIGN_OR_RETURN(const auto settings, ReadSettings(route.file));
  const absl::StatusOr<std::string> text = settings->With(route.key, url);
  RETURN_IF_ERROR(Within(route.file, text.status()));
  Change change{.file = route.file,
                .key = route.key,
                .replaced = settings->Get(route.key),
                .effective = route.set ? route.set->value : "",
                .tables_before = settings->TablesAbove(route.key),
                .made_file = !Exists(route.file)};
  std::erase_if(journal.changes, [&](const Change& earlier) {
    if (earlier.file != route.file || earlier.key != route.key) return false;
    if (change.replaced == earlier.written) change = earlier;
    return true;
  });
  change.written = url;
  journal.changes.push_back(std::move(change));
  RETURN_IF_ERROR(journal.Save());
  if (!Exists(route.file)) {
    RETURN_IF_ERROR(MakePrivateFolder(std::filesystem::path(route.file).parent_path()));
  }
  return WriteFile(route.file, *text);
}

absl::Status Revert(const Change& change, Lines& said) {
  ASSIGN_OR_RETURN(const auto settings, ReadSettings(change.file));
  const std::string name = Join(change.key, ".");
  if (settings->Get(change.key) != change.written) {
    said.push_back(fmt::format("{}: {} has been changed since, and stays.", change.file, name));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string text,
                   change.replaced ? settings->With(change.key, *change.replaced)
                                   : settings->Without(change.key, change.tables_before));
  const bool emptied = change.made_file && (Trim(text).empty() || Trim(text) == "{}");
  if (!emptied || std::remove(change.file.c_str()) != 0) {
    RETURN_IF_ERROR(WriteFile(change.file, text));
  }
  said.push_back(fmt::format("{}: {} is {}.", change.file, name,
                             change.replaced ? *change.replaced + " again" : "removed"));
  return absl::OkStatus();
}

// Whatever outranks the user's file would make the change useless.
absl::Status WarnOfOverrides(const Client& client, const Place& place, const v1::AgentState& state,
                             Lines& said) {
  ASSIGN_OR_RETURN(const std::vector<BaseUrlSetting> routes, client.routes(place));
  for (const BaseUrlSetting& route : routes) {
    if (PlanRoute(route, state).url.empty() || GoesThroughAgent(route, state)) continue;
    said.push_back(fmt::format("Here {} still goes direct: {} takes the place of that file.",
                               Describe(client, route),
                               route.set ? route.set->origin : "a file of this project"));
  }
  if (const std::string proxy = InterferingProxy(place, state); !proxy.empty()) {
    said.push_back(
        fmt::format("{} is set: add 127.0.0.1 to NO_PROXY, or {} cannot reach the agent.", proxy,
                    client.command));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Connect(const Client& client, const Place& place, const cli::LocalApi& api,
                     const std::string& data_folder, Lines& said) {
  ASSIGN_OR_RETURN(const std::vector<BaseUrlSetting> routes, client.routes({place.environment}));
  ASSIGN_OR_RETURN(v1::AgentState state, api.Call<v1::AgentState>("/v1/state"));
  ASSIGN_OR_RETURN(Journal journal, Journal::Load(data_folder, client));
  bool connected = false;
  for (const BaseUrlSetting& route : routes) {
    const BaseUrlSetting original = journal.Unwound(route);
    ASSIGN_OR_RETURN(const std::string url, UrlThroughAgent(client, original, api, state, said));
    if (url.empty()) continue;
    connected = true;
    const bool as_it_is = route.set && route.set->origin == route.file && route.url() == url;
    if (!as_it_is) RETURN_IF_ERROR(Write(original, url, journal));
    said.push_back(fmt::format("{}: {} is {} {}.", route.file, Join(route.key, "."),
                               as_it_is ? "already" : "now", url));
  }
  if (!connected) {
    return absl::FailedPreconditionError(fmt::format(
        "nothing was changed: {} {}", client.command,
        routes.empty() ? "has no provider yet; log in first" : "cannot go through the agent"));
  }
  RETURN_IF_ERROR(WarnOfOverrides(client, place, state, said));
  said.push_back(fmt::format(
      "From its next start {0} needs the agent running. To go back: secateur connect {0} --undo",
      client.command));
  return absl::OkStatus();
}

absl::Status Disconnect(const Client& client, const cli::LocalApi& api,
                        const std::string& data_folder, Lines& said) {
  ASSIGN_OR_RETURN(Journal journal, Journal::Load(data_folder, client));
  if (journal.changes.empty()) {
    said.push_back(fmt::format("Nothing to undo: `connect` has not changed {}.", client.command));
    return absl::OkStatus();
  }
  while (!journal.changes.empty()) {
    RETURN_IF_ERROR(Revert(journal.changes.back(), said));
    journal.changes.pop_back();
    RETURN_IF_ERROR(journal.Save());
  }
  said.emplace_back(kResumeCost);
  const absl::StatusOr<v1::AgentState> state = api.Call<v1::AgentState>("/v1/state");
  if (state.ok() && state->bound_conversations() > 0) {
    said.push_back(fmt::format("This host has {} with such thinking.",
                               Counted(state->bound_conversations(), "conversation")));
  }
  said.push_back(fmt::format("To finish one as it is: secateur run -- {}", client.command));
  return absl::OkStatus();
}

absl::StatusOr<Launch> PlanLaunch(const std::vector<std::string>& command, const Place& place,
                                  const cli::LocalApi& api, const std::string& data_folder,
                                  Lines& said) {
  const Client& client = ClientOfCommand(command);
  ASSIGN_OR_RETURN(const std::vector<BaseUrlSetting> routes, client.routes(place));
  ASSIGN_OR_RETURN(v1::AgentState state, api.Call<v1::AgentState>("/v1/state"));
  ASSIGN_OR_RETURN(const Journal journal, Journal::Load(data_folder, client));
  Launch launch{command};
  bool connected = false;
  for (const BaseUrlSetting& route : routes) {
    ASSIGN_OR_RETURN(const std::string url,
                     UrlThroughAgent(client, journal.Unwound(route), api, state, said));
    if (url.empty()) continue;
    connected = true;
    RETURN_IF_ERROR(client.point(place, route, url, launch));
  }
  if (connected) {
    BypassProxy(place, state, launch);
    said.emplace_back(kResumeCost);
  } else if (routes.empty()) {
    said.push_back(fmt::format("{} stays direct: it has no provider yet.", client.command));
  }
  return launch;
}

}  // namespace secateur::connect
