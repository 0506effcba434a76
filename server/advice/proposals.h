#pragma once

#include <span>

#include "secateur/v1/tools.pb.h"
#include "server/advice/audience.h"

namespace secateur::tools {

// Turns the verdicts into changes to lists, and gives them to `answer` with their sums. Entries
// come in the order of its rows.
void AddProposals(std::span<Audience> audiences, const Evidence& evidence, const Question& question,
                  const Refusals& refusals, Basis basis, v1::ListToolsResponse& answer);

}  // namespace secateur::tools
