#pragma once

#include <string>

#include <absl/status/status.h>

namespace secateur::sample {

// Gives a server's data folder a month of a made-up fleet, with a rollout under way. The month is
// played through the server's own API, ledger and rollout driver. Call it before the server starts.
// FAILED_PRECONDITION if the folder holds a database: sample data never joins real data.
absl::Status Seed(const std::string& data_folder, int hosts = 50);

}  // namespace secateur::sample
