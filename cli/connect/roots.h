#pragma once

#include <string>

#include "cli/connect/client.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

// The variables that make a client, and the programs that it starts, trust the agent's
// `authorities` beside all that they trust now. Writes the files that these name into `folder`.
// `variables` are the client's own.
absl::StatusOr<cli::Environment> RootsVariables(const Client& client, const Layers& variables,
                                                const std::string& authorities,
                                                const v1::AgentState& state,
                                                const std::string& folder);

// The file of extra roots that the user has given the client, such as a company's; or empty.
std::string UsersRoots(const Client& client, const Layers& variables);

}  // namespace secateur::connect
