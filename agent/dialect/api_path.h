#pragma once

#include <string_view>

#include "agent/dialect/dialect.h"

namespace secateur::agent {

struct ApiPath {
  // Null for a path that is no dialect's.
  const Dialect* dialect = nullptr;
  // The request is for a token count: it is neither spend nor saving.
  bool counts_tokens = false;
  // Where the path names the model; not percent-decoded.
  std::string_view model;
  // The body is an Envelope.
  bool enveloped = false;
};

// `path` may have any base path, and has no query.
ApiPath ApiPathOf(std::string_view path);

// The dialect that a body is most like, for when no path tells.
const Dialect& GuessDialect(json::Value root);

}  // namespace secateur::agent
