#pragma once

#include <cstdint>
#include <optional>

#include <sys/types.h>

#include "common/http/message/message.h"

// Who may use an agent's local API. Loopback is open to every user of the host, and the system says
// whose a caller's socket is, so no token is needed. Figures are for all; changes, and the tool
// definitions that clients sent, are for those whom the agent serves.
namespace secateur::agent {

enum class Caller {
  // The agent's own user, or root.
  kOwner,
  // A user with a login, where the agent runs under a system account and so serves them all.
  kUser,
  kStranger,
};

// `caller` is unset if the system cannot tell.
Caller Classify(std::optional<uid_t> caller, uid_t agent);

struct LocalCaller {
  Caller kind = Caller::kStranger;
  uid_t user = 0;
};
LocalCaller CallerOf(const http::Request& request, uint16_t api_port);

// For ListenerOptions::refuse.
std::optional<http::Response> RefuseStranger(const http::Request& request, uint16_t api_port);

}  // namespace secateur::agent
