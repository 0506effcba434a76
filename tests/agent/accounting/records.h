#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/pipeline/record.h"

namespace secateur::testing {

// Each tool of these records is this many o200k tokens.
inline constexpr int64_t kToolTokens = 1000;

inline absl::Time Noon() { return absl::FromUnixSeconds(1'800'014'400); }

std::shared_ptr<const agent::Manifest> ManifestOf(const std::vector<std::string>& names);
std::shared_ptr<const agent::Cut> CutOf(std::vector<agent::CutTool> tools);

// An answered turn on claude-opus-5 that offers Read, Workflow and Cron under revision 1 of the
// list "default", and cuts nothing.
agent::RequestRecord Record(const pricing::Tokens& tokens, const std::string& conversation = "c");

// The same, with Workflow removed.
agent::RequestRecord Pruned(const pricing::Tokens& tokens, const std::string& conversation = "c");

}  // namespace secateur::testing
