#pragma once

#include "common/http/routes.h"

namespace secateur::server {

class Api;
struct HubCounters;

// The operators' API over HTTP: /v1/rpc/NAME, /v1/usage and /metrics. Each takes a bearer token.
// `api` and `counters` are borrowed.
void AddApiRoutes(http::Routes& routes, const Api& api, const HubCounters& counters);

}  // namespace secateur::server
