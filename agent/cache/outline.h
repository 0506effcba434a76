#pragma once

#include "agent/cache/notes.h"
#include "agent/dialect/request.h"

namespace secateur::agent {

// Reads the system prompt and the first message, and only counts the rest.
PromptOutline OutlineOf(const Request& request);

// Whether this is the block of Claude Code's system prompt that differs in every request, and that
// the provider leaves out of the prompt.
bool IsBillingBlock(json::Value block);

}  // namespace secateur::agent
