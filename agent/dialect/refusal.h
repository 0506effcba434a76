#pragma once

#include <string_view>

namespace secateur::agent {

// What a provider's 400 or 422 says of its cause.
enum class RefusalCause {
  // Thinking was replayed with other tools than it was made with.
  kBoundThinking,
  // Something that sending the client's own tools cannot mend, such as a prompt that is too long.
  kNotTheEdit,
  kUnknown,
};

RefusalCause CauseOfRefusal(std::string_view error_body);

}  // namespace secateur::agent
