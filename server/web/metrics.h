#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "common/http/message/message.h"

namespace secateur::server {

class Api;
struct HubCounters;

// The fleet's figures and this server's, for Prometheus. No label has a value that a host chose.
absl::StatusOr<http::Response> ServeMetrics(const Api& api, const HubCounters& counters,
                                            std::string_view token, const http::Parameters& query);

}  // namespace secateur::server
