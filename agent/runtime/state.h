#pragma once

#include <functional>

#include "agent/api/access.h"
#include "agent/pipeline/census.h"
#include "agent/runtime/configuration.h"
#include "agent/uplink/uplink.h"
#include "common/http/routes.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::agent {

// Fills in what an agent's configuration and traffic say.
void Describe(const Configuration& configuration, const Census& census, v1::AgentState& state);
void Describe(const std::string& server, const LinkState& state, v1::AgentState::Link& link);

// GET /v1/state, GET /v1/manifests and POST /v1/halt. The references must outlive the routes.
void AddStateRoutes(http::Routes& routes, Configuration& configuration, const Census& census,
                    const std::function<v1::AgentState()>& state,
                    const std::function<LocalCaller(const http::Request&)>& caller_of);

}  // namespace secateur::agent
