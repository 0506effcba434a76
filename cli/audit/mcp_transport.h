#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "cli/audit/mcp.h"

namespace secateur::audit {

// How JSON-RPC messages get to an MCP server and back. Every call ends by the deadline that the
// transport was opened with.
class Transport {
 public:
  struct Message {
    std::string method;
    // The protocol's, once it is agreed.
    std::string version;
    std::string text;
  };
  // Given each message from the server; true for the one that is awaited.
  using Receiver = absl::FunctionRef<bool(std::string_view text)>;

  virtual ~Transport() = default;

  // For a message that has no answer.
  virtual absl::Status Tell(const Message& message) = 0;
  // FAILED_PRECONDITION for an HTTP status that says that this transport is not spoken there.
  virtual absl::Status Ask(const Message& message, Receiver receive) = 0;
};

using OpenedTransport = absl::StatusOr<std::unique_ptr<Transport>>;

// Each borrows `server`. Those over HTTP follow redirects within the URL's origin only, since the
// headers often hold a key.
OpenedTransport OpenStdio(const McpServer& server, absl::Time deadline);
OpenedTransport OpenStreamableHttp(const McpServer& server, absl::Time deadline);
// The older HTTP+SSE: one long GET carries all answers, and first names the URL to post to.
OpenedTransport OpenSse(const McpServer& server, absl::Time deadline);

}  // namespace secateur::audit
