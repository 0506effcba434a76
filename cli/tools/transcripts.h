#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "cli/tools/layouts.h"
#include "cli/tools/tally.h"

namespace secateur::scan {

using Progress = std::function<void(int64_t read_bytes, int64_t total_bytes)>;

// Reads every transcript under `paths`, each a folder or one file. A call that is missed would get
// its tool removed, so a file that cannot be opened is an error, and one that may hold calls in
// another form goes into the tally's `unknown_files`. `on_progress` is called on this thread.
absl::Status ReadTranscripts(const Layout& layout, const std::vector<std::string>& paths,
                             Tally& tally, const Progress& on_progress);

}  // namespace secateur::scan
