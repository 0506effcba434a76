#pragma once

#include <absl/status/statusor.h>

#include "demo/standin/json.h"
#include "demo/standin/request_path.h"

namespace secateur::standin {

// The entries that an answer, whole or streamed, adds to the history. An error if it is unfinished.
absl::StatusOr<Array> Assemble(const RequestPath& route, bool streamed, const Response& response);

}  // namespace secateur::standin
