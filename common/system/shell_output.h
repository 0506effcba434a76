#pragma once

#include <cstddef>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace secateur {

// Runs `command` with /bin/sh and no input, and returns what it printed. What it writes to standard
// error is dropped. Fails unless it exits with 0; past either limit it is killed with its children.
absl::StatusOr<std::string> ShellOutput(const std::string& command, absl::Duration timeout,
                                        size_t max_bytes);

}  // namespace secateur
