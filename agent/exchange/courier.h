#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "agent/exchange/head.h"

namespace secateur::agent {

struct OwnAnswer {
  int status = 0;
  std::vector<std::pair<std::string, std::string>> headers;
  // Decoded.
  std::string body;
};

// Sends requests that the agent makes itself, such as one that keeps a cache warm. They pass no
// exchange, and have a thread and connections of their own, so no client's request waits for one.
class Courier {
 public:
  virtual ~Courier() = default;

  // Sends the plain `body` to exactly where the request with `head` went, with the same headers.
  // `head` may be a copy of one that an Interceptor was shown. Blocks for at most `timeout`, and
  // keeps nothing afterwards. Thread-safe. An answer of any status is OK. FAILED_PRECONDITION
  // means that this will never work: the upstream has been changed, or the client signed its body
  // and the agent cannot sign again.
  virtual absl::StatusOr<OwnAnswer> Send(const RequestHead& head, std::string_view body,
                                         std::chrono::milliseconds timeout) = 0;
};

}  // namespace secateur::agent
