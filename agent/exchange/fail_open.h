#pragma once

#include <cstdint>
#include <string_view>

namespace secateur::agent {

// Why a request is forwarded as it came, although a list might have applied. docs/pruning.md
// explains each.
enum class FailOpen : uint8_t {
  kNone,
  kTooLarge,
  kUnknownEncoding,
  kBadEncoding,
  kUnknownPath,
  kNotAnInferencePath,
  kMalformedJson,
  kTooComplex,
  kDuplicateKeys,
  kUnreadableTools,
  kUnknownToolChoice,
  kSignedRequest,
  kAttestedRequest,
  kDidNotShrink,
  kDidNotVerify,
  kException,
};

// As users see it; empty for kNone.
constexpr std::string_view NameOf(FailOpen reason) {
  constexpr std::string_view kNames[] = {"",
                                         "too_large",
                                         "unknown_encoding",
                                         "bad_encoding",
                                         "unknown_path",
                                         "not_an_inference_path",
                                         "malformed_json",
                                         "too_complex",
                                         "duplicate_keys",
                                         "unreadable_tools",
                                         "unknown_tool_choice",
                                         "signed_request",
                                         "attested_request",
                                         "did_not_shrink",
                                         "did_not_verify",
                                         "exception"};
  return kNames[static_cast<size_t>(reason)];
}

}  // namespace secateur::agent
