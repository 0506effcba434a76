#pragma once

#include <string>

#include "server/runtime/server.h"

namespace secateur::cli {

// A link that opens the dashboard as an operator. It works for 30 days, or until the next one is
// made. The token stands in the fragment, which a browser sends to no server.
absl::StatusOr<std::string> MakeSignInLink(const server::Server& server);

}  // namespace secateur::cli
