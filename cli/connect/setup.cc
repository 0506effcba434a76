#include "cli/connect/setup.h"

#include <algorithm>
#include <functional>

#include <absl/time/clock.h>

#include "agent/hostfile/patch.h"
#include "cli/connect/plan.h"
#include "cli/connect/proxy_variables.h"
#include "cli/connect/roots.h"
#include "cli/connect/trust.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/yaml/yaml.h"

namespace secateur::connect {
namespace {

constexpr absl::Duration kReloadTimeout = absl::Seconds(20);

using Patch = std::function<absl::StatusOr<std::string>(const std::string& text)>;

// Returns once `taken` holds for the agent's state.
absl::Status ChangeHostFile(Target& target, const Patch& patch,
                            const std::function<bool()>& taken) {
  const std::string file = target.state.config_file();
  absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) text = "";
  RETURN_IF_ERROR(text.status());
  ASSIGN_OR_RETURN(const std::string patched, patch(*text));
  if (patched == *text && taken()) return absl::OkStatus();
  RETURN_IF_ERROR(WriteFile(file, patched));
  // An agent of 0.1.0 lacks the route, and finds the change by itself.
  target.api.Fetch("/v1/reload", "POST").IgnoreError();
  for (const absl::Time deadline = absl::Now() + kReloadTimeout; absl::Now() < deadline;) {
    ASSIGN_OR_RETURN(target.state, target.api.Call<v1::AgentState>("/v1/state"));
    if (taken()) return absl::OkStatus();
    absl::SleepFor(absl::Milliseconds(20));
  }
  return absl::DeadlineExceededError(
      fmt::format("the agent has not loaded {}; `secateur doctor` says why", file));
}

absl::Status AddUpstream(const Plan& plan, Target& target, Lines& said) {
  const v1::AgentState& state = target.state;
  const std::string file = state.config_file();
  const absl::Status added = ChangeHostFile(
      target,
      [&](const std::string& text) {
        return agent::WithUpstream(text, file, plan.new_upstream, plan.new_upstream_url);
      },
      [&] {
        return std::ranges::count(state.upstreams(), plan.new_upstream,
                                  &v1::AgentState::Upstream::name) > 0 &&
               (plan.way != Way::kWebProxy ||
                std::ranges::count(state.web_proxy().hosts(), plan.new_upstream,
                                   &v1::WebProxy::Host::upstream) > 0);
      });
  RETURN_IF_ERROR(
      Within(fmt::format("cannot add {} to the agent's upstreams", plan.new_upstream_url), added));
  said.push_back(fmt::format("Added {} to {} as the upstream `{}`.", plan.new_upstream_url, file,
                             plan.new_upstream));
  return absl::OkStatus();
}

// A service does not see its user's variables, so it would go round the company's proxy.
absl::Status KeepEarlierProxy(const SetupRequest& request, const Layers& variables,
                              const Plan& plan, Target& target, Lines& said) {
  const absl::StatusOr<http::Url> destination = http::ParseUrl(plan.destination);
  const bool carries_all = plan.way == Way::kWebProxy;
  if (!target.state.has_web_proxy() || !destination.ok() ||
      (!carries_all && IsExempt(plan.destination, variables))) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const EarlierProxy earlier, EarlierProxy::Of(variables, target.state));
  if (!earlier.egress.https_proxy) return absl::OkStatus();
  const std::string address = earlier.egress.https_proxy->address.ToString();
  const std::string agents = target.state.web_proxy().company_proxy();
  if (agents == address) return absl::OkStatus();
  if (!agents.empty() && !request.replaces_proxy) {
    return Invalid(
        "its proxy is {}, but the agent goes through {}; `secateur connect` changes that", address,
        agents);
  }
  const std::string file = target.state.config_file();
  const absl::Status recorded = ChangeHostFile(
      target,
      [&](const std::string& text) { return agent::WithProxy(text, file, earlier.settings); },
      [&] { return target.state.web_proxy().company_proxy() == address; });
  RETURN_IF_ERROR(Within(fmt::format("cannot give the agent its proxy {}", address), recorded));
  said.push_back(
      fmt::format("Added the proxy {} to {}, so that it stays in the path.", address, file));
  return absl::OkStatus();
}

// The agent makes the client's connections now, so it needs the roots that the client was given.
// Where the file is root's, they are the administrator's to give.
void ShareUsersRoots(const std::string& roots, Target& target) {
  if (roots.empty() || !target.state.has_web_proxy()) return;
  const std::string file = target.state.config_file();
  const auto patch = [&](const std::string& text) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
    if (Exists(root["proxy"]["ca_file"].String().value_or(""))) return text;
    return agent::WithProxy(text, file, {{"ca_file", roots}});
  };
  ChangeHostFile(target, patch, [] { return true; }).IgnoreError();
}

// Why the client cannot be told to use the agent as its proxy, if it cannot.
absl::Status CheckManaged(const Client& client, const Layers& variables,
                          const v1::AgentState& state) {
  for (const std::optional<Found>& found :
       {variables.Find({"env", "https_proxy"}), variables.Find({"env", "HTTPS_PROXY"}),
        variables.Find({"env", client.roots_variable})}) {
    if (found && client.is_managed(found->origin) &&
        !IsAgentUrl(HttpsProxy(variables).value_or(Found()).value, state)) {
      return Invalid("{} sets its proxy or its trusted certificates, and overrides your settings",
                     found->origin);
    }
  }
  return absl::OkStatus();
}

absl::Status PrepareRoute(const SetupRequest& request, const Layers& variables, const Plan& plan,
                          Target& target, Lines& said) {
  if (plan.way == Way::kDirect) return absl::FailedPreconditionError(plan.reason);
  if (plan.way == Way::kWebProxy) {
    RETURN_IF_ERROR(CheckManaged(request.client, variables, target.state));
  }
  RETURN_IF_ERROR(KeepEarlierProxy(request, variables, plan, target, said));
  if (plan.destination.starts_with("https:")) {
    ShareUsersRoots(UsersRoots(request.client, variables), target);
  }
  return plan.new_upstream.empty() ? absl::OkStatus() : AddUpstream(plan, target, said);
}

}  // namespace

absl::StatusOr<Setup> Prepare(const SetupRequest& request, Target& target, Lines& said) {
  const Client& client = request.client;
  ASSIGN_OR_RETURN(const Layers variables, client.variables(request.place));
  Setup setup;
  std::vector<std::string> proxied;
  for (const Route& route : request.routes) {
    const Plan plan = PlanRoute(route, target.state, request.by_base_url);
    if (const absl::Status ready = PrepareRoute(request, variables, plan, target, said);
        !ready.ok()) {
      said.push_back(fmt::format("{} stays direct: {}.", Describe(client, route), Message(ready)));
    } else if (plan.way == Way::kWebProxy) {
      proxied.push_back(plan.destination);
    } else {
      setup.base_urls.push_back({route, plan.url, IsVendorUrl(plan.destination)});
    }
  }
  const v1::AgentState& state = target.state;
  if (!proxied.empty()) {
    ASSIGN_OR_RETURN(const std::string authorities, FetchAuthorities(target.api, state));
    ASSIGN_OR_RETURN(setup.variables, RootsVariables(client, variables, authorities, state,
                                                     request.place.scratch_folder));
    setup.variables.merge(WebProxyVariables(variables, proxied, state, request.proxy_user));
  } else if (!setup.base_urls.empty()) {
    setup.variables = BypassVariables(variables, state);
  }
  if (UsesAgent(setup) && std::ranges::count(state.deferred_clients(), client.name) > 0) {
    const bool is_taken =
        std::ranges::count(state.upstreams(), "mcp", &v1::AgentState::Upstream::name) > 0;
    setup.loader_url = state.proxy_url() + (is_taken ? "/.secateur/mcp" : "/mcp");
  }
  return setup;
}

}  // namespace secateur::connect
