#pragma once

#include <functional>
#include <string>

#include "agent/pipeline/census.h"
#include "agent/runtime/configuration.h"
#include "common/http/routes.h"
#include "secateur/v1/agent_state.pb.h"
#include "secateur/v1/host_overrides.pb.h"

// What a host's own users have done to it, for its server and its local API.
namespace secateur::agent {

v1::HostOverrides OverridesOf(const Sources& sources);

// Names the clients that come by a base URL where the web proxy would do; empty if there is none.
std::string BaseUrlTrouble(const Census& census);

// Adds the clients whose tools `policy` defers or lately did, since a conversation that began then
// still needs its loader.
void DescribeDeferral(const v1::Policy& policy, v1::AgentState& state);

// POST /v1/keep and /v1/reload.
void AddOwnStateRoutes(http::Routes& routes, Configuration& configuration,
                       const std::function<v1::AgentState()>& state);

}  // namespace secateur::agent
