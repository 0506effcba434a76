#include "agent/proxy/route.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::agent::proxy {
namespace {

constexpr size_t kMaxHostBytes = 255;

// Some servers take a backslash for a slash, and some drop what follows a semicolon.
bool ClimbsOut(std::string_view path) {
  if (path.find('%') == std::string_view::npos && path.find("..") == std::string_view::npos) {
    return false;
  }
  std::string decoded;
  for (size_t i = 0; i < path.size();) {
    const size_t size = path[i] == '%' ? 3 : 1;
    const std::string character = http::PercentDecode(path.substr(i, size));
    decoded += character.front();
    i += character.size() == 1 ? size : 1;
  }
  std::ranges::replace_if(decoded, [](char c) { return c == '\\' || c == ';' || c == '#'; }, '/');
  return (decoded + '/').find("/../") != std::string::npos;
}

// A host goes into the heads that the proxy writes, so it may hold nothing that ends a line.
absl::Status CheckHost(std::string_view host) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == ':';
  };
  if (host.size() <= kMaxHostBytes && std::ranges::all_of(host, allowed)) return absl::OkStatus();
  return Invalid("the host is neither a DNS name nor an address");
}

}  // namespace

absl::StatusOr<Route> FindRoute(std::string_view target, const Upstreams& upstreams) {
  if (!target.starts_with('/')) return Invalid("the request names no path");
  const std::string_view path = target.substr(0, target.find('?'));
  if (ClimbsOut(path)) return Invalid("a path may not hold a .. segment");
  const std::string_view name = path.substr(1, path.find('/', 1) - 1);
  const auto found = upstreams.find(name);
  if (found == upstreams.end()) {
    std::vector<std::string> known;
    for (const auto& upstream : upstreams) known.push_back("/" + upstream.first);
    return absl::NotFoundError(fmt::format(
        "the path names no upstream; the base URL must start with one of {}", Join(known)));
  }
  Route route{.name = found->first,
              .upstream = &found->second,
              .path = found->second.path,
              .query = target.substr(path.size())};
  const std::string_view rest = path.substr(name.size() + 1);
  // Vercel's AI SDK, and so opencode, takes ANTHROPIC_BASE_URL to end in /v1. Anthropic's does not.
  if (name == "anthropic" && route.path.empty() && rest == "/messages") route.path = "/v1";
  route.path += rest;
  if (route.path.empty()) route.path = "/";
  return route;
}

absl::StatusOr<Route> RouteTo(const http::Url& origin, std::string_view target,
                              const Upstreams& upstreams) {
  const std::string_view path = target.substr(0, target.find('?'));
  if (!path.empty() && !path.starts_with('/')) return Invalid("the request names no path");
  Route route{.upstream = &origin,
              .path = std::string(path.empty() ? "/" : path),
              .query = target.substr(path.size()),
              .by_web_proxy = true};
  const auto* known = UpstreamAt(origin.address, path, upstreams);
  if (known != nullptr && known->second.tls == origin.tls) route.name = known->first;
  return route;
}

const Upstreams::value_type* UpstreamAt(const http::Address& address, std::string_view path,
                                        const Upstreams& upstreams) {
  static const Upstreams& built_in = *new Upstreams(BuiltInUpstreams());
  const auto fit = [&](const Upstreams::value_type* upstream) {
    const std::string& base = upstream->second.path;
    const bool covers =
        path.starts_with(base) && (path.size() == base.size() || path[base.size()] == '/');
    return std::tuple(covers, base.size(), built_in.contains(upstream->first));
  };
  const Upstreams::value_type* best = nullptr;
  for (const Upstreams* candidates : {&upstreams, &built_in}) {
    for (const auto& upstream : *candidates) {
      if (upstream.second.address != address) continue;
      if (best == nullptr || fit(&upstream) > fit(best)) best = &upstream;
    }
    if (best != nullptr) break;
  }
  return best;
}

absl::StatusOr<AbsoluteTarget> ParseAbsoluteTarget(std::string_view target) {
  const size_t scheme_end = target.find("://");
  if (scheme_end == std::string_view::npos) return Invalid("the request names no path");
  // The origin alone is parsed: clients send paths that a strict reader of URLs would refuse.
  const std::string_view origin = target.substr(0, target.find_first_of("/?", scheme_end + 3));
  ASSIGN_OR_RETURN(http::Url url, http::ParseUrl(origin));
  RETURN_IF_ERROR(CheckHost(url.address.host));
  return AbsoluteTarget{std::move(url), target.substr(origin.size())};
}

absl::StatusOr<http::Address> ParseConnectTarget(std::string_view target) {
  absl::StatusOr<http::Address> address = http::ParseAddress(target);
  if (!address.ok() || address->port == 0) return Invalid("CONNECT takes HOST:PORT");
  address->host = Lowercase(address->host);
  RETURN_IF_ERROR(CheckHost(address->host));
  return address;
}

}  // namespace secateur::agent::proxy
