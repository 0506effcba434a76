#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/time/time.h>

#include "secateur/v1/host_overrides.pb.h"

// The tools that `secateur keep` gives back on one host. Like a local halt they are a file in the
// agent's data folder, so they need no server, outlast a restart, and can be set while the agent is
// down.
namespace secateur::agent {

// Those that have not ended by `now`, by tool.
std::vector<v1::Keep> ReadKeeps(const std::string& data_folder, absl::Time now);

// Keeps the tool for `span` from now, which may be infinite. A span of zero ends its keep, and is
// NOT_FOUND if it has none.
absl::Status SetKeep(const std::string& data_folder, const std::string& tool, absl::Duration span,
                     absl::Time now);

// The keeps as a list, for every client and path.
v1::ToolList ListOfKeeps(const std::vector<v1::Keep>& keeps);

}  // namespace secateur::agent
