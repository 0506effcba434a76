#pragma once

#include <functional>
#include <string>

#include <absl/status/status.h>

#include "cli/scan/tally.h"

// `client` is a name in catalog::Clients().
namespace secateur::scan {

// Where the client keeps its transcripts, by the environment.
std::string DefaultFolder(const std::string& client);

// Reads every transcript under `path`, or that one file. Any that cannot be read is an error, since
// a call that is missed would get its tool removed. `on_progress` gets the bytes that there are.
absl::Status ReadTranscripts(const std::string& client, const std::string& path, Tally& tally,
                             const std::function<void(int64_t total_bytes)>& on_progress);

}  // namespace secateur::scan
