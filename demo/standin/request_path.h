#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "demo/standin/answer.h"
#include "demo/standin/framing.h"

namespace secateur::standin {

enum class Cloud { kNone, kVertex, kBedrock };

// What a request's path says.
struct RequestPath {
  Dialect dialect = Dialect::kMessages;
  Cloud cloud = Cloud::kNone;
  Framing framing = Framing::kSse;
  // Empty, and unset, where the body says.
  std::string model;
  std::optional<bool> streamed;
  bool counts_tokens = false;

  size_t LargestBody() const;
};

std::optional<RequestPath> FindRoute(std::string_view target);

}  // namespace secateur::standin
