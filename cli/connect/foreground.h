#pragma once

#include <absl/status/statusor.h>

#include "cli/connect/launch.h"

// Starting the user's command, which is looked for on PATH. NOT_FOUND if it is not there.
namespace secateur::cli {

// Replaces this process, and so returns only a failure.
absl::Status Become(const Launch& launch);

// Waits for it, passing on the signals that are sent to this process alone. Returns its exit code,
// or 128 plus the signal that ended it.
absl::StatusOr<int> RunToEnd(const Launch& launch);

}  // namespace secateur::cli
