#pragma once

#include <string>
#include <vector>

#include <absl/time/time.h>

#include "secateur/v1/lists.pb.h"
#include "secateur/v1/tools.pb.h"
#include "server/advice/evidence.h"

namespace secateur::tools {

struct Question {
  absl::Time now;
  // The list to recommend for, which may be new, and the selector that the evidence is from.
  std::string list;
  std::string hosts;
  int64_t min_conversations = 20;
  // Every list in force.
  std::vector<v1::ToolList> lists;
};

// Ranks the tools and MCP servers by what they cost, and says which could go.
v1::ListToolsResponse Advise(Evidence evidence, const Question& question);

}  // namespace secateur::tools
