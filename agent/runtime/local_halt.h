#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <sys/types.h>

#include "secateur/v1/lists.pb.h"

// A host's own off switch: a file in the agent's data folder, so that it needs no server, outlasts
// a restart, and can be set while the agent is down.
namespace secateur::agent {

// "observe", "strict" or "off".
absl::StatusOr<v1::Halt> ParseHalt(std::string_view mode);

// `user` is one of several whom a system's agent serves, and unset for the agent's owner. Such a
// user cannot change another's halt: that is PERMISSION_DENIED.
absl::Status SetLocalHalt(const std::string& data_folder, v1::Halt halt,
                          std::optional<uid_t> user = std::nullopt);

// Only a file that is surely absent means no halt. One that cannot be read is at least `last`.
v1::Halt ReadLocalHalt(const std::string& data_folder, v1::Halt last = v1::HALT_UNSPECIFIED);

}  // namespace secateur::agent
