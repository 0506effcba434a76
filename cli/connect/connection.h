#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/connect/journal.h"
#include "cli/connect/setup.h"

// Pointing clients at the agent. Each call adds to `said` what the user should read, also if it
// fails.
namespace secateur::connect {

// The client's routes as they would be without `connect`. `undone` is from the journal.
absl::StatusOr<std::vector<Route>> OriginalRoutes(const Client& client, const Place& undone,
                                                  const Journal& journal);

// Whether the client now reaches its vendor by the agent's base URL, where the web proxy would do.
bool IsUnmoved(const Route& original, const Journal& journal, const v1::AgentState& state);

// Changes the client's own settings. FAILED_PRECONDITION if it must stay direct altogether. Before
// running conversations are moved from a base URL to the web proxy, `may_move` is asked with their
// number.
absl::Status Connect(const Client& client, const Place& place, Target& target,
                     const std::function<bool(int64_t)>& may_move, Lines& said);

// Takes Connect's changes back, but for those that the user has changed since. It needs no agent.
absl::Status Disconnect(const Client& client, const Place& place, const cli::LocalApi& api,
                        Lines& said);

// How to start `command` so that this one run goes through the agent. `said` stays empty if all is
// well.
absl::StatusOr<Launch> PlanLaunch(const std::vector<std::string>& command, const Place& place,
                                  bool by_base_url, Target& target, Lines& said);

}  // namespace secateur::connect
