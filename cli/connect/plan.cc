#include "cli/connect/plan.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>

#include "agent/hostfile/patch.h"
#include "agent/proxy/upstreams.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

constexpr absl::Duration kReloadTimeout = absl::Seconds(20);

bool HasUpstream(const v1::AgentState& state, std::string_view name) {
  return std::ranges::count(state.upstreams(), name, &v1::AgentState::Upstream::name) > 0;
}

// What follows `base` in `url`, if `url` lies under it.
std::optional<std::string> Below(const std::string& base, const std::string& url) {
  if (url != base && !url.starts_with(base + "/")) return std::nullopt;
  return url.substr(base.size());
}

std::string UpstreamName(const http::Url& url, const v1::AgentState& state) {
  std::string stem = url.Authority();
  std::ranges::replace_if(stem, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  std::string name = stem;
  for (int i = 2; HasUpstream(state, name); ++i) name = fmt::format("{}-{}", stem, i);
  return name;
}

http::Address AgentAddress(const v1::AgentState& state) {
  return http::ParseUrl(state.proxy_url()).value_or(http::Url()).address;
}

std::string NoProxy(const Place& place) {
  const std::string lower = place.Variable("no_proxy");
  return lower.empty() ? place.Variable("NO_PROXY") : lower;
}

}  // namespace

bool GoesThroughAgent(const BaseUrlSetting& route, const v1::AgentState& state) {
  const absl::StatusOr<http::Url> url = http::ParseUrl(route.url());
  return url.ok() && http::IsLoopback(url->address.host) &&
         url->address.port == AgentAddress(state).port;
}

Plan PlanRoute(const BaseUrlSetting& route, const v1::AgentState& state) {
  if (!route.direct_because.empty()) return {.reason = route.direct_because};
  if (GoesThroughAgent(route, state)) return {route.url()};
  agent::Upstreams checked;
  if (const absl::Status fit = agent::SetUpstream(checked, "URL", route.url()); !fit.ok()) {
    return {.reason = fmt::format("its gateway cannot be carried over ({})", Message(fit))};
  }
  http::Url target = checked.begin()->second;
  const std::string url = target.ToString();
  const auto through = [&](const std::string& name, const std::string& rest) {
    return fmt::format("{}/{}{}", state.proxy_url(), name, rest);
  };

  // Wherever the host has pointed a built-in upstream, it stands for its vendor.
  const agent::Upstreams vendors = agent::BuiltInUpstreams();
  if (const auto vendor = vendors.find(route.built_in); vendor != vendors.end()) {
    if (const auto rest = Below(vendor->second.ToString(), url)) {
      return {through(route.built_in, *rest)};
    }
  }
  // A gateway gets an upstream of its own, so that no other client's key can go there.
  for (const v1::AgentState::Upstream& upstream : state.upstreams()) {
    if (const auto rest = Below(upstream.url(), url)) return {through(upstream.name(), *rest)};
  }
  const std::string name = UpstreamName(target, state);
  const std::string path = std::exchange(target.path, "");
  return {.url = through(name, path), .new_upstream = name, .new_upstream_url = target.ToString()};
}

absl::StatusOr<Plan> Prepare(const BaseUrlSetting& route, const cli::LocalApi& api,
                             v1::AgentState& state) {
  Plan plan = PlanRoute(route, state);
  if (plan.new_upstream.empty()) return plan;
  const std::string file = state.config_file();
  absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) text = "";
  if (text.ok()) text = agent::WithUpstream(*text, file, plan.new_upstream, plan.new_upstream_url);
  RETURN_IF_ERROR(
      Within(fmt::format("cannot add {} to the agent's upstreams", plan.new_upstream_url),
             text.ok() ? WriteFile(file, *text) : text.status()));
  const absl::Time deadline = absl::Now() + kReloadTimeout;
  while (!HasUpstream(state, plan.new_upstream)) {
    if (absl::Now() > deadline) {
      return absl::DeadlineExceededError(
          fmt::format("the agent has not taken up {}; `secateur doctor` says why", file));
    }
    absl::SleepFor(absl::Milliseconds(20));
    ASSIGN_OR_RETURN(state, api.Call<v1::AgentState>("/v1/state"));
  }
  return plan;
}

std::string Describe(const Client& client, const BaseUrlSetting& route) {
  return Printable(fmt::format("{} ({})", &client == &kSdkProgram ? "the program" : client.command,
                               Join(route.key, ".")));
}

std::string InterferingProxy(const Place& place, const v1::AgentState& state) {
  const std::vector<std::string> exempt = SplitList(NoProxy(place));
  if (std::ranges::count(exempt, AgentAddress(state).host) + std::ranges::count(exempt, "*") > 0) {
    return "";
  }
  // Some clients use the HTTPS one for plain HTTP too.
  for (const char* name :
       {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    if (!place.Variable(name).empty()) return name;
  }
  return "";
}

void BypassProxy(const Place& place, const v1::AgentState& state, Launch& launch) {
  if (InterferingProxy(place, state).empty()) return;
  std::vector<std::string> exempt = SplitList(NoProxy(place));
  exempt.push_back(AgentAddress(state).host);
  launch.environment["no_proxy"] = launch.environment["NO_PROXY"] = Join(exempt, ",");
}

}  // namespace secateur::connect
