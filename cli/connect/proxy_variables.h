#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/proxy/egress.h"
#include "cli/connect/client.h"
#include "secateur/v1/agent_state.pb.h"

// HTTPS_PROXY and its kin, as a client has them and as it needs them. Pure.
namespace secateur::connect {

// The first of the variables by which a client picks its proxy for HTTPS.
std::optional<Found> HttpsProxy(const Layers& variables);

// The proxy that the client goes through without secateur, which has to stay in the path.
struct EarlierProxy {
  // The keys of `proxy:` in the host's file, with their values. Empty if there is no such proxy.
  std::map<std::string, std::string> settings;
  agent::Egress egress;

  // Fails for a kind of proxy that the agent cannot go through.
  static absl::StatusOr<EarlierProxy> Of(const Layers& variables, const v1::AgentState& state);
};

// Whether NO_PROXY takes the host of `url` round the proxy.
bool IsExempt(const std::string& url, const Layers& variables);

// Makes the agent the client's proxy, for each of `destinations` too. The agent knows the client by
// `user`.
cli::Environment WebProxyVariables(const Layers& variables,
                                   const std::vector<std::string>& destinations,
                                   const v1::AgentState& state, const std::string& user);

// What a client with a base URL needs so as not to look for the agent behind its proxy. Usually
// nothing.
cli::Environment BypassVariables(const Layers& variables, const v1::AgentState& state);

// The agent's proxy URL with that user name.
std::string WebProxyUrl(const v1::AgentState& state, const std::string& user);

}  // namespace secateur::connect
