#include "agent/proxy/route.h"

#include <algorithm>
#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::agent::proxy {
namespace {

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

}  // namespace

absl::StatusOr<Route> FindRoute(std::string_view target, const Upstreams& upstreams) {
  if (!target.starts_with('/')) {
    return Invalid("the agent is not an HTTP_PROXY; make it the client's base URL");
  }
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

}  // namespace secateur::agent::proxy
