#pragma once

#include <optional>

#include <absl/status/statusor.h>

#include "common/http/routes.h"

namespace secateur::server {

class Api;
struct HubCounters;

// A response that no cache keeps. A failure becomes JSON with its `code` and `error`.
http::Response ApiResponse(absl::StatusOr<http::Response> handled);

// The operators' API over HTTP: /v1/rpc/NAME, /v1/usage and /metrics. Each takes a bearer token.
// `api` and `counters` are borrowed.
void AddApiRoutes(http::Routes& routes, const Api& api, const HubCounters& counters);

// For ListenerOptions::refuse: only a caller with a token may make the server hold a large body.
std::optional<http::Response> RefuseStrangersBody(const Api& api, const http::Request& request);

}  // namespace secateur::server
