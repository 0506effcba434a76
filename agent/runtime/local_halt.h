#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "secateur/v1/lists.pb.h"

// A host's own off switch: a file in the agent's data folder, so that it needs no server, outlasts
// a restart, and can be set while the agent is down.
namespace secateur::agent {

// "observe", "strict" or "off".
absl::StatusOr<v1::Halt> ParseHalt(std::string_view mode);

absl::Status SetLocalHalt(const std::string& data_folder, v1::Halt halt);
v1::Halt ReadLocalHalt(const std::string& data_folder);

}  // namespace secateur::agent
