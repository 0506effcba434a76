#pragma once

#include <optional>
#include <string>

#include "agent/dialect/request.h"

namespace secateur::agent {

// The text of the prompt apart from its tools. Nullopt if the provider bills for more than text
// that is in the request: an image, a file, a built-in tool, or turns that it keeps itself.
std::optional<std::string> PromptText(const Request& request);

// The same for the system prompt alone, in the APIs that have it apart from the messages.
std::optional<std::string> SystemText(const Request& request);

// A hash of a message's content. It ignores cache breakpoints, and a string equals one
// text block, since clients change both between turns.
uint64_t HashContent(json::Value content);

// Claude Code's first system block, which changes with each request and which the vendor passes
// over.
bool IsBillingBlock(json::Value block);

}  // namespace secateur::agent
