#include "agent/dialect/refusal.h"

#include <algorithm>

namespace secateur::agent {
namespace {

constexpr std::string_view kNotTheEdit[] = {
    // The prompt is too long, and the original is longer still.
    "prompt is too long", "exceed context limit", "context_length_exceeded",
    "maximum context length", "exceeds the context window", "Input is too long",
    "exceeds the maximum number of tokens",
    // The account, the key or the model.
    "credit balance is too low", "API usage limits", "API key not valid", "model_not_found",
    "model identifier is invalid", "User location is not supported",
    // The messages or the parameters.
    "content_filter", "content_policy_violation", "Could not process image", "image exceeds",
    "invalid_encrypted_content", "maximum allowed number of output tokens"};

}  // namespace

RefusalCause CauseOfRefusal(std::string_view error_body) {
  const auto says = [&](std::string_view text) {
    return error_body.find(text) != std::string_view::npos;
  };
  if (says("The block is bound to a different conversation")) return RefusalCause::kBoundThinking;
  return std::ranges::any_of(kNotTheEdit, says) ? RefusalCause::kNotTheEdit
                                                : RefusalCause::kUnknown;
}

}  // namespace secateur::agent
