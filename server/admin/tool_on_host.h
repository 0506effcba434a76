#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/sql/connection.h"
#include "secateur/v1/admin_hosts.pb.h"

namespace secateur::server {

// Sentences on what a host does to a tool, and by which list. They go by what the host has said
// that it runs, with its own list, keeps and halt, and not by what it should run. There is one for
// each client that is treated differently.
absl::StatusOr<std::vector<std::string>> ExplainToolOnHost(sql::Connection& db,
                                                           const v1::GetHostResponse& host,
                                                           const std::string& tool);

}  // namespace secateur::server
