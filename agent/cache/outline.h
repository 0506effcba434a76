#pragma once

#include "agent/cache/notes.h"
#include "agent/dialect/request.h"

namespace secateur::agent {

// Reads the system prompt and the first message, and only counts the rest.
PromptOutline OutlineOf(const Request& request);

}  // namespace secateur::agent
