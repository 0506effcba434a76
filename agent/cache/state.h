#pragma once

#include "agent/cache/breakpoints.h"
#include "agent/cache/callers.h"
#include "agent/cache/held.h"

namespace secateur::agent {

// What an agent's requests and its accounts share about prompt caches. Thread-safe.
struct CacheState {
  Breakpoints breakpoints;
  CallerSwitches callers;
  HeldRequests held;
};

}  // namespace secateur::agent
