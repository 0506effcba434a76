#pragma once

#include <string>
#include <string_view>

#include "cli/connect/client.h"
#include "secateur/v1/agent_state.pb.h"

// Which way into the agent a client's route takes. Pure.
namespace secateur::connect {

enum class Way {
  kDirect,
  // The client keeps its URL, and so its behaviour.
  kWebProxy,
  kBaseUrl,
};

// How a route reaches, through the agent, what it reaches now.
struct Plan {
  Way way = Way::kDirect;
  // With kDirect, why.
  std::string reason;
  // With kBaseUrl, what the client must be told.
  std::string url;
  // Where its requests end up.
  std::string destination;
  // An upstream that the agent lacks, for the client's gateway or cloud.
  std::string new_upstream;
  std::string new_upstream_url;
};

// With `by_base_url`, the web proxy is only for a route that has no other way.
Plan PlanRoute(const Route& route, const v1::AgentState& state, bool by_base_url);

// Whether it is on the agent's proxy port.
bool IsAgentUrl(const std::string& url, const v1::AgentState& state);
bool IsVendorUrl(const std::string& url);

// Such as "codex (model_providers.corp.base_url)".
std::string Describe(const Client& client, const Route& route);

inline constexpr std::string_view kResumeCost =
    "A pruned conversation that is resumed without the agent gets its tools back: that turn pays "
    "for the whole prompt again, ten or more times the price of a cached turn, and current Claude "
    "models reject or drop its earlier thinking.";

}  // namespace secateur::connect
