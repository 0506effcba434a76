#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "cli/tools/tally.h"

// `client` is a name in catalog::Clients().
namespace secateur::scan {

using Progress = std::function<void(int64_t read_bytes, int64_t total_bytes)>;

// Where the client keeps its transcripts, by the environment.
std::vector<std::string> DefaultFolders(const std::string& client);

// Reads every transcript under `paths`, each a folder or one file. Any that cannot be read is an
// error, since a call that is missed would get its tool removed. `on_progress` is called on
// this thread.
absl::Status ReadTranscripts(const std::string& client, const std::vector<std::string>& paths,
                             Tally& tally, const Progress& on_progress);

}  // namespace secateur::scan
