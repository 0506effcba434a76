#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// Copies bytes both ways after a 101, until either side closes or both fall silent.
Task<absl::Status> Tunnel(Client& client, Peer& upstream);

}  // namespace secateur::agent::proxy
