#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// Reads one request, whose first byte has come, and answers it unless it is a CONNECT.
Task<Afterwards> RelayRequest(Client& client);

}  // namespace secateur::agent::proxy
