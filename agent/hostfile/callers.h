#pragma once

#include <vector>

#include <absl/status/statusor.h>

#include "agent/exchange/caller_headers.h"
#include "common/yaml/yaml.h"

namespace secateur::agent {

// `section` is the value of `callers:`, and may be absent. The result is in order of name.
absl::StatusOr<std::vector<CallerHeader>> ParseCallers(const yaml::Node& section);

}  // namespace secateur::agent
