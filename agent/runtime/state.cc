#include "agent/runtime/state.h"

#include <filesystem>

#include "agent/runtime/local_halt.h"
#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/protos/protojson.h"

namespace secateur::agent {
namespace {

// The definitions are valid JSON already, and go out as the clients wrote them.
std::string ManifestsJson(const Census& census) {
  std::string manifests;
  for (const Census::Seen& seen : census.Manifests()) {
    std::string tools;
    std::string names;
    for (const OfferedTool& tool : seen.offer->manifest.tools) {
      const std::string_view comma = tools.empty() ? "" : ",";
      tools.append(comma).append(tool.definition);
      names.append(comma).append(QuoteJson(tool.id.full()));
    }
    manifests += fmt::format(R"({}{{"client":"{}","dialect":"{}","names":[{}],"tools":[{}]}})",
                             manifests.empty() ? "" : ",", seen.client, seen.dialect, names, tools);
  }
  return fmt::format(R"({{"manifests":[{}]}})", manifests);
}

}  // namespace

void Describe(const Configuration& configuration, const Census& census, v1::AgentState& state) {
  const Configuration::Snapshot now = configuration.snapshot();
  state.set_config_file(std::filesystem::absolute(configuration.file()));
  state.set_config_error(now.file_error);
  for (const auto& [name, url] : now.upstreams) {
    v1::AgentState::Upstream& upstream = *state.add_upstreams();
    upstream.set_name(name);
    upstream.set_url(url.ToString());
  }

  const v1::ListSet lists = CurrentLists(now.sources);
  *state.mutable_lists() = lists.lists();
  *state.mutable_origins() = now.sources.fleet.origins();
  state.mutable_keeps()->Add(now.sources.keeps.begin(), now.sources.keeps.end());
  const HaltCause cause = HaltOf(now.sources);
  state.set_halt(cause.halt);
  state.set_halted_by(std::string(cause.by));

  for (const Census::StaleName& found : census.Stale(lists)) {
    v1::AgentState::StaleName& stale = *state.add_stale_names();
    stale.set_list(found.list);
    stale.set_name(found.name);
    stale.set_nearest(found.nearest);
  }
  for (const auto& [name, requests] : census.RequestsByClient()) {
    v1::AgentState::Client& client = *state.add_clients();
    client.set_name(std::string(name));
    client.set_requests(requests);
    client.set_needless_base_url(census.OnNeedlessBaseUrl().contains(name));
  }
}

void Describe(const std::string& server, const LinkState& state, v1::AgentState::Link& link) {
  link.set_server(server);
  link.set_connected(state.connected);
  link.set_error(state.error);
  link.set_host_name(state.host_name);
  link.set_config_version(state.config_version);
  link.set_backlog(state.backlog);
}

void AddStateRoutes(http::Routes& routes, Configuration& configuration, const Census& census,
                    const std::function<v1::AgentState()>& state,
                    const std::function<LocalCaller(const http::Request&)>& caller_of) {
  routes.Add("GET", "/v1/state",
             [state](const http::Request&) { return http::JsonResponse(200, ToJson(state())); });
  routes.Add("GET", "/v1/manifests", [&census](const http::Request&) {
    return http::JsonResponse(200, ManifestsJson(census));
  });
  routes.Add("POST", "/v1/halt", [&configuration, state, caller_of](const http::Request& request) {
    const absl::StatusOr<v1::Halt> halt = ParseHalt(request.Query("mode"));
    if (!halt.ok()) return http::TextResponse(400, std::string(Message(halt.status())));
    const LocalCaller caller = caller_of(request);
    const absl::Status status = configuration.SetHalt(
        *halt, caller.kind == Caller::kOwner ? std::nullopt : std::optional(caller.user));
    if (!status.ok()) {
      return http::TextResponse(absl::IsPermissionDenied(status) ? 403 : 500,
                                std::string(Message(status)));
    }
    return http::JsonResponse(200, ToJson(state()));
  });
}

}  // namespace secateur::agent
