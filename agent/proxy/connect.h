#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// Answers the CONNECT whose head has been read. For an upstream's host it ends TLS, sets
// `client.origin` and returns kKeep, so that requests follow. Any other host is tunnelled, and it
// returns when the tunnel has closed.
Task<Afterwards> AnswerConnect(Client& client);

}  // namespace secateur::agent::proxy
