#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "agent/proxy/upstreams.h"

namespace secateur::agent::proxy {

// Where a request goes. It points into the arguments of FindRoute.
struct Route {
  std::string_view name;
  const http::Url* upstream = nullptr;
  // As the upstream gets them. The query is empty, or has its question mark.
  std::string path;
  std::string_view query;
};

// NOT_FOUND if the first segment of `target` names no upstream. INVALID_ARGUMENT if it is no path,
// or has a `..` segment in any spelling, which could lead out of the upstream's base path.
absl::StatusOr<Route> FindRoute(std::string_view target, const Upstreams& upstreams);

}  // namespace secateur::agent::proxy
