#pragma once

#include <string>

#include <absl/status/status.h>

#include "cli/tools/tally.h"

namespace secateur::scan {

// Counts the calls in every table of messages, since an upgrade leaves the older tables beside the
// new. The file is of an unknown form if it has no such table, or one that cannot be read.
absl::Status ReadOpencodeDatabase(const std::string& path, Tally& tally);

}  // namespace secateur::scan
