#pragma once

#include <string>

#include <absl/status/statusor.h>

namespace secateur::cli {

// The name to send for a --tz flag, where empty and "local" stand for this machine's zone. If that
// has no name it is UTC, or an error if `needed`.
absl::StatusOr<std::string> ZoneForServer(const std::string& flag, bool needed);

}  // namespace secateur::cli
