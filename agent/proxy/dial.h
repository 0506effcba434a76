#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// A new connection that is ready for a request: looked up afresh, through the company's proxy if
// there is one, its certificate verified. Fails with CANCELLED, or with UNAVAILABLE and the cause.
Task<absl::StatusOr<std::unique_ptr<Peer>>> Dial(Client& client, const http::Url& upstream);

}  // namespace secateur::agent::proxy
