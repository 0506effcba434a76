#pragma once

#include <cstdint>
#include <string>

#include "cli/audit/source.h"

namespace secateur::audit {

struct Counter {
  std::string base_url;
  std::string key;
  std::string model;
};

// What the source's tools add to a request by Anthropic's `count_tokens`, with the preamble that
// any tools bring. Tools without a schema are left out.
absl::StatusOr<int64_t> CountWithModel(const Counter& counter, const Source& source);

}  // namespace secateur::audit
