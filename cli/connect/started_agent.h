#pragma once

#include <absl/status/status.h>

#include "cli/connect/place.h"
#include "cli/context/local_api.h"

// The agent that `run` starts where none is running.
//
// It is the user's usual one, on the usual folder and ports, so that a conversation keeps its pin
// and the other commands find it. A second `run` therefore shares it, and it must outlast the
// first. So each command that is run holds a shared lock on one file, and a process in the
// background stops the agent once it can have that lock alone.
namespace secateur::connect {

// Takes the lock, for this process and all that it starts. Call it before asking for the agent.
// A failure only means that no agent can be started.
absl::Status HoldAgent(const Place& place);

// Returns once it answers. Call it before any thread has been started.
absl::Status StartAgent(const Place& place, const cli::LocalApi& api);

}  // namespace secateur::connect
