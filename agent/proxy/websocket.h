#pragma once

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// After the 101 that `upstream` gave to `upgrade`: relays whole messages both ways until either
// side closes, and shows each request among them to the interceptor (see Lanes).
Task<absl::Status> RelayWebSocket(Client& client, Peer& upstream, const RequestHead& upgrade);

}  // namespace secateur::agent::proxy
