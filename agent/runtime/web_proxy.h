#pragma once

#include "agent/proxy/proxy.h"
#include "agent/runtime/configuration.h"
#include "common/http/routes.h"
#include "secateur/v1/agent_state.pb.h"

// Between the proxy and the rest of an agent: its settings, and its part of the local API.
namespace secateur::agent {

// Reads the file of roots that the host's file names.
ProxySettings ProxySettingsOf(const Configuration::Snapshot& now);

void Describe(const Proxy& proxy, v1::AgentState& state);

// GET /v1/ca.pem. `proxy` must outlive the route.
void AddRootsRoute(http::Routes& routes, const Proxy& proxy);

}  // namespace secateur::agent
