#pragma once

#include "secateur/v1/tools.pb.h"
#include "server/advice/evidence.h"
#include "server/advice/question.h"

namespace secateur::tools {

// Ranks the tools and MCP servers by what they cost, says what should become of each, and proposes
// the changes to lists that would bring that about.
v1::ListToolsResponse Advise(Evidence evidence, const Question& question);

}  // namespace secateur::tools
