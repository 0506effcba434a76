#pragma once

#include "server/admin/call.h"

namespace secateur::tools {

// FAILED_PRECONDITION if changing a list from `before` to `after` takes a tool away from a host
// that called it in the last 30 days. A list that does not exist is an empty one.
absl::Status GuardCalledTools(server::Call& call, const v1::ToolList& before,
                              const v1::ToolList& after);

}  // namespace secateur::tools
