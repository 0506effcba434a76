#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// Copies bytes both ways, after a CONNECT or a 101, until both sides have closed, one fails, or
// both fall silent.
Task<absl::Status> Tunnel(Client& client, Peer& upstream);

}  // namespace secateur::agent::proxy
