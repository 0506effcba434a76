#pragma once

#include <string_view>

#include "agent/proxy/client.h"

// Answers that come from the agent, and not from an upstream.
namespace secateur::agent::proxy {

int HttpStatus(const absl::Status& failure);

// `body` is JSON, or empty.
Task<Afterwards> Reply(Client& client, int status, std::string_view body);

// Words `cause` in the shape of the API that `request` called.
Task<Afterwards> Refuse(Client& client, const RequestHead& request, const absl::Status& cause);

}  // namespace secateur::agent::proxy
