#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "common/http/message/message.h"

namespace secateur::http {

struct ClientRequest {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(10);
  // For the whole call; zero means no limit.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // PEM text. If set, the only roots that are trusted.
  std::string roots;
  // Of the body that is collected.
  size_t max_response_bytes = 256 << 20;
  // If set, gets the body of a 2xx answer as it arrives, and none is collected. Returning false
  // ends the call, which then counts as a success.
  std::function<bool(std::string_view)> on_data;
  // If set, is asked about once a second; true ends the call with CANCELLED.
  std::function<bool()> cancelled;
};

struct ClientResponse {
  int status = 0;
  Headers headers;
  // As sent: a content coding is neither asked for nor undone.
  std::string body;

  std::string_view Header(std::string_view name) const { return FindHeader(headers, name); }
};

// Blocks; thread-safe; each thread keeps its connections for its next call. An answer of any status
// is OK, and redirects are not followed. HTTPS_PROXY and its kin apply, except to loopback. Fails
// with UNAVAILABLE, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED or INVALID_ARGUMENT; the message names
// the host and the cause, never the path.
absl::StatusOr<ClientResponse> Fetch(const ClientRequest& request);

}  // namespace secateur::http
