#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "agent/proxy/upstreams.h"

namespace secateur::agent::proxy {

// Where a request goes. It points into the arguments of FindRoute.
struct Route {
  // Empty for a host that is no upstream's.
  std::string_view name;
  const http::Url* upstream = nullptr;
  // As the upstream gets them. The query is empty, or has its question mark.
  std::string path;
  std::string_view query;
  bool by_web_proxy = false;
};

// NOT_FOUND if the first segment of `target` names no upstream. INVALID_ARGUMENT if it is no path,
// or has a `..` segment in any spelling, which could lead out of the upstream's base path.
absl::StatusOr<Route> FindRoute(std::string_view target, const Upstreams& upstreams);

// For a client that has named `origin` itself. The request keeps its host and its path.
absl::StatusOr<Route> RouteTo(const http::Url& origin, std::string_view target,
                              const Upstreams& upstreams);

// The upstream at `address`, or null. Of several, the one whose base path covers most of `path`.
// A vendor's host stays its built-in upstream's when that is pointed elsewhere, so that a client
// which still dials the vendor keeps its conversations' edits.
const Upstreams::value_type* UpstreamAt(const http::Address& address, std::string_view path,
                                        const Upstreams& upstreams);

// A request line's target in the form that web proxies get: http://HOST/PATH?QUERY.
struct AbsoluteTarget {
  http::Url origin;
  // As the client wrote it. It may lack its first slash.
  std::string_view rest;
};
absl::StatusOr<AbsoluteTarget> ParseAbsoluteTarget(std::string_view target);

// The HOST:PORT of a CONNECT, with the host as a URL would have it.
absl::StatusOr<http::Address> ParseConnectTarget(std::string_view target);

}  // namespace secateur::agent::proxy
