#pragma once

#include <string>
#include <vector>

#include "cli/connect/client.h"
#include "cli/context/local_api.h"

// Pointing clients at the agent. Each call adds to `said` what the user should read, also if it
// fails. `data_folder` holds what undoing needs.
namespace secateur::connect {

using Lines = std::vector<std::string>;

// Changes the client's own settings. FAILED_PRECONDITION if it must stay direct altogether.
absl::Status Connect(const Client& client, const Place& place, const cli::LocalApi& api,
                     const std::string& data_folder, Lines& said);

// Takes Connect's changes back, but for those that the user has changed since. It needs no agent.
absl::Status Disconnect(const Client& client, const cli::LocalApi& api,
                        const std::string& data_folder, Lines& said);

// How to start `command` so that this one run goes through the agent.
absl::StatusOr<Launch> PlanLaunch(const std::vector<std::string>& command, const Place& place,
                                  const cli::LocalApi& api, const std::string& data_folder,
                                  Lines& said);

}  // namespace secateur::connect
