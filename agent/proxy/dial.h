#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "agent/proxy/waiter.h"

namespace secateur::agent::proxy {

enum class Reach {
  // Ready for a request: an https upstream's certificate has been verified.
  kRequests,
  // For a tunnel, in which the client shakes hands itself.
  kBytes,
};

// A new connection, looked up afresh, through the company's proxy `via` unless that is null. Fails
// with CANCELLED, or with UNAVAILABLE and the cause.
Task<absl::StatusOr<std::unique_ptr<Peer>>> Dial(Waiter& waiter, const Routing& routing,
                                                 const http::Url& upstream, const http::Url* via,
                                                 Reach reach = Reach::kRequests);

}  // namespace secateur::agent::proxy
