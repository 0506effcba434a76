#pragma once

#include <string_view>

#include "agent/dialect/dialect.h"

namespace secateur::agent {

enum class PathKind : uint8_t {
  // No model call: it passes through, and is in no figure.
  kOther,
  kInference,
  // For a token count, which is neither spend nor saving.
  kTokenCount,
  // Ends as a model call's path does, as at a gateway. The body tells whether it is one.
  kMaybeInference,
  // Below a known path. We do not know what it does, so it gets a conversation's edit, which its
  // thinking may need, but never begins one.
  kFollowUp,
  // Spends money in a way that we cannot read, as a batch does. It is counted as unmetered.
  kUnreadable,
};

// What a request's path says.
struct ApiPath {
  // Null where the path does not tell.
  const Dialect* dialect = nullptr;
  PathKind kind = PathKind::kOther;
  // Where the path names the model; not percent-decoded.
  std::string_view model;
  // The body is an Envelope.
  bool enveloped = false;
};

// `path` may have any base path, and has no query.
ApiPath ApiPathOf(std::string_view path);

// The dialect that a body is most like, for when no path tells.
const Dialect& GuessDialect(json::Value root);

// Whether a body on a kMaybeInference path is for a model.
bool IsModelCall(const Request& request);

}  // namespace secateur::agent
