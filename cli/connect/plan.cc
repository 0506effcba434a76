#include "cli/connect/plan.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "agent/proxy/upstreams.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::connect {
namespace {

// Empty if there is none of that name.
std::string UpstreamUrl(const v1::AgentState& state, std::string_view name) {
  const auto found = std::ranges::find(state.upstreams(), name, &v1::AgentState::Upstream::name);
  return found == state.upstreams().end() ? "" : found->url();
}

// What follows `base` in `url`, if `url` lies under it.
std::optional<std::string> Below(const std::string& base, const std::string& url) {
  if (url != base && !url.starts_with(base + "/")) return std::nullopt;
  return url.substr(base.size());
}

std::string OriginOf(const std::string& text) {
  absl::StatusOr<http::Url> url = http::ParseUrl(text);
  if (!url.ok()) return "";
  url->path.clear();
  return url->ToString();
}

// The built-in upstream that stands for the vendor at that URL; empty if there is none.
std::string BuiltInFor(const std::string& url) {
  for (const auto& [name, vendor] : agent::BuiltInUpstreams()) {
    if (vendor.ToString() == OriginOf(url)) return name;
  }
  return "";
}

void AddUpstream(const http::Url& url, const v1::AgentState& state, Plan& plan) {
  std::string stem = url.Authority();
  std::ranges::replace_if(stem, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  plan.new_upstream = stem;
  for (int i = 2; !UpstreamUrl(state, plan.new_upstream).empty(); ++i) {
    plan.new_upstream = fmt::format("{}-{}", stem, i);
  }
  plan.new_upstream_url = OriginOf(url.ToString());
}

// For a base URL that the user has pointed at the agent by hand.
Plan PlanPointedRoute(const Route& route, const v1::AgentState& state, bool by_base_url) {
  const std::vector<std::string> segments = SplitList(http::ParseUrl(route.url())->path, '/');
  const std::string destination = segments.empty() ? "" : UpstreamUrl(state, segments.front());
  const bool needless = !destination.empty() && destination == OriginOf(route.standard);
  if (needless && !by_base_url && state.has_web_proxy()) {
    return {.way = Way::kWebProxy, .destination = destination};
  }
  return {.way = Way::kBaseUrl, .url = route.url(), .destination = destination};
}

Plan PlanWebProxy(const http::Url& target, const v1::AgentState& state) {
  Plan plan{.way = Way::kWebProxy, .destination = target.ToString()};
  if (std::ranges::count(state.web_proxy().hosts(), target.address.ToString(),
                         &v1::WebProxy::Host::address) == 0) {
    AddUpstream(target, state, plan);
  }
  return plan;
}

Plan PlanBaseUrl(const Route& route, const http::Url& target, const v1::AgentState& state) {
  const std::string url = target.ToString();
  const auto through = [&](const std::string& name, const std::string& rest) {
    return fmt::format("{}/{}{}", state.proxy_url(), name, rest);
  };
  // Wherever the host has pointed a built-in upstream, it stands for its vendor.
  if (!route.built_in.empty() && BuiltInFor(url) == route.built_in) {
    return {.way = Way::kBaseUrl,
            .url = through(route.built_in, target.path),
            .destination = UpstreamUrl(state, route.built_in)};
  }
  // A gateway gets an upstream of its own, so that no other client's key can go there.
  Plan plan{.way = Way::kBaseUrl, .destination = url};
  for (const v1::AgentState::Upstream& upstream : state.upstreams()) {
    if (const auto rest = Below(upstream.url(), url)) {
      plan.url = through(upstream.name(), *rest);
      return plan;
    }
  }
  AddUpstream(target, state, plan);
  plan.url = through(plan.new_upstream, target.path);
  return plan;
}

}  // namespace

bool IsAgentUrl(const std::string& url, const v1::AgentState& state) {
  const absl::StatusOr<http::Url> parsed = http::ParseUrl(url);
  return parsed.ok() && http::IsLoopback(parsed->address.host) &&
         parsed->address.port ==
             http::ParseUrl(state.proxy_url()).value_or(http::Url()).address.port;
}

bool IsVendorUrl(const std::string& url) { return !BuiltInFor(url).empty(); }

Plan PlanRoute(const Route& route, const v1::AgentState& state, bool by_base_url) {
  if (!route.direct_because.empty()) return {.reason = route.direct_because};
  if (IsAgentUrl(route.url(), state)) return PlanPointedRoute(route, state, by_base_url);
  agent::Upstreams checked;
  if (const absl::Status fit = agent::SetUpstream(checked, "URL", route.url()); !fit.ok()) {
    return {.reason = fmt::format("its gateway cannot be made an upstream of the agent ({})",
                                  Message(fit))};
  }
  const http::Url& target = checked.begin()->second;
  const std::string origin = OriginOf(route.url());
  const std::string built_in = BuiltInFor(origin);
  // The web proxy would tunnel its key to the vendor, past the gateway that the host wants.
  const bool overridden = !built_in.empty() && UpstreamUrl(state, built_in) != origin;
  const bool is_vendor = !built_in.empty() || origin == OriginOf(route.standard);
  const bool takes_base_url = route.no_base_url_because.empty();
  if (state.has_web_proxy() && target.tls && !overridden &&
      (!takes_base_url || (is_vendor && !by_base_url))) {
    return PlanWebProxy(target, state);
  }
  if (!takes_base_url) return {.reason = route.no_base_url_because};
  return PlanBaseUrl(route, target, state);
}

std::string Describe(const Client& client, const Route& route) {
  const std::string_view who = &client == &kSdkProgram ? "the program" : client.command;
  const absl::StatusOr<http::Url> standard = http::ParseUrl(route.standard);
  return Printable(fmt::format(
      "{} ({})", who, route.set || !standard.ok() ? Join(route.key, ".") : standard->address.host));
}

}  // namespace secateur::connect
