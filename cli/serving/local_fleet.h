#pragma once

#include <memory>
#include <string>

#include "agent/uplink/uplink.h"
#include "server/runtime/server.h"

namespace secateur::cli {

// How an agent of this same process, with its data in `agent_folder`, joins `server`: over the same
// mutual TLS as any other, with a token made for it unless it has enrolled already.
absl::StatusOr<agent::JoinOptions> LocalJoin(server::Server& server,
                                             const std::string& agent_folder,
                                             const std::string& name, const Labels& labels);

// The same for an agent that has enrolled, and a server that is not running yet.
agent::JoinOptions EnrolledJoin(const std::string& address, const std::string& name,
                                const Labels& labels);

}  // namespace secateur::cli
