#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// What becomes of a client's connection after a request.
enum class Afterwards { kKeep, kClose, kAbort };

// Reads one request, whose first byte has come, and answers it.
Task<Afterwards> RelayRequest(Client& client);

}  // namespace secateur::agent::proxy
