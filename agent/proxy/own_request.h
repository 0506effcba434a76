#pragma once

#include <chrono>
#include <string_view>

#include "agent/exchange/courier.h"
#include "agent/proxy/proxy_state.h"

namespace secateur::agent::proxy {

// Courier::Send. It runs on `loop`, and blocks the calling thread, which must be another.
absl::StatusOr<OwnAnswer> SendOwnRequest(ProxyState& shared, Loop& loop, const RequestHead& head,
                                         std::string_view body, std::chrono::milliseconds timeout);

}  // namespace secateur::agent::proxy
