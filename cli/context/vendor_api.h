#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "common/http/client.h"

// For commands that call a model vendor's API with the user's key.
namespace secateur::cli {

// As the vendors' SDKs do it: two more tries after a lost connection, 408, 409, 429 or 5xx, unless
// `x-should-retry` says otherwise, each after the wait that the answer asks for, up to a minute.
absl::StatusOr<http::ClientResponse> FetchWithRetries(const http::ClientRequest& request);

// The key in that environment variable, for sending to `url`. It is never taken from a flag, which
// other users could read, and never sent in the clear except to this machine.
absl::StatusOr<std::string> KeyFor(const std::string& url, const std::string& variable);

// "HTTP 401: " and the vendor's message, less `key` if it repeats that.
std::string DescribeRefusal(const http::ClientResponse& response, const std::string& key);

}  // namespace secateur::cli
