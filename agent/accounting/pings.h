#pragma once

#include "agent/cache/warmer.h"
#include "agent/exchange/courier.h"

namespace secateur::agent {

// Sends it, unless its client is known to have gone, and reads the answer. Blocks.
PingResult SendPing(const Ping& ping, Courier& courier);

}  // namespace secateur::agent
