#pragma once

#include <string>

#include "cli/connect/client.h"
#include "cli/context/local_api.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

// How a route reaches, through the agent, what it reaches now.
struct Plan {
  // What the client must be told. Empty if it stays direct, and then `reason` says why.
  std::string url;
  std::string reason;
  // An upstream that the agent lacks, for the client's gateway or cloud.
  std::string new_upstream;
  std::string new_upstream_url;
};

bool GoesThroughAgent(const BaseUrlSetting& route, const v1::AgentState& state);
Plan PlanRoute(const BaseUrlSetting& route, const v1::AgentState& state);

// PlanRoute; then it writes any new upstream into the host's file, and waits until `state` has it.
absl::StatusOr<Plan> Prepare(const BaseUrlSetting& route, const cli::LocalApi& api,
                             v1::AgentState& state);

// Such as "codex (model_providers.corp.base_url)".
std::string Describe(const Client& client, const BaseUrlSetting& route);

// The variable that would make a client send its requests for the agent to a web proxy; or empty.
std::string InterferingProxy(const Place& place, const v1::AgentState& state);
// Adds the agent to the launch's NO_PROXY, if that is needed.
void BypassProxy(const Place& place, const v1::AgentState& state, Launch& launch);

inline constexpr std::string_view kResumeCost =
    "A pruned conversation that is resumed without the agent gets its tools back: that turn pays "
    "for the whole prompt again, ten or more times the price of a cached turn, and current Claude "
    "models reject or drop its earlier thinking.";

}  // namespace secateur::connect
