#pragma once

#include <string>
#include <vector>

#include "cli/connect/client.h"
#include "cli/context/local_api.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

using Lines = std::vector<std::string>;

// The agent that a client is being pointed at.
struct Target {
  const cli::LocalApi& api;
  // From TrustedState. Kept up to date as the host's file changes.
  v1::AgentState state;
};

struct SetupRequest {
  const Client& client;
  // Without what `connect` has changed.
  const Place& place;
  std::vector<Route> routes;
  bool by_base_url = false;
  // Whether the client's proxy may take the place of another that the agent has.
  bool replaces_proxy = false;
  // By which the agent tells this client, or this run of it, from others.
  std::string proxy_user;
};

// Readies the agent for the client: its upstreams, its earlier proxy and its own roots go into the
// host's file. Returns what the client must then be told, which is nothing if it stays direct.
// `said` gets each lasting change, and each route that stays direct.
absl::StatusOr<Setup> Prepare(const SetupRequest& request, Target& target, Lines& said);

inline bool UsesWebProxy(const Setup& setup) { return setup.variables.contains("HTTPS_PROXY"); }
inline bool UsesAgent(const Setup& setup) {
  return UsesWebProxy(setup) || !setup.base_urls.empty();
}

}  // namespace secateur::connect
