#pragma once

#include <span>

#include "secateur/v1/tools.pb.h"
#include "server/advice/audience.h"

namespace secateur::tools {

// Gives `answer` a row for each tool and for each MCP server, over all clients, dearest first.
void AddToolTable(std::span<const Audience> audiences, const Evidence& evidence,
                  const Question& question, Basis basis, v1::ListToolsResponse& answer);

}  // namespace secateur::tools
