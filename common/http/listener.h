#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include <absl/status/statusor.h>

#include "common/http/message/address.h"
#include "common/http/routes.h"
#include "common/http/tls.h"

namespace secateur::http {

struct ListenerOptions {
  Address address{.host = "127.0.0.1"};
  // A socket that is listening already, to take over in place of `address`.
  std::optional<int> inherited_socket;
  std::optional<TlsIdentity> tls;
  size_t max_body_bytes = 16 << 20;
  // Sees each request before its body is read. If it answers, the body is never held in memory.
  std::function<std::optional<Response>(const Request&)> refuse;
  // Further callers wait their turn.
  size_t max_connections = 512;
  // For a whole request to arrive, and for each write to make progress.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

// An HTTP/1.1 server for APIs, with a thread for each connection. It answers GET /healthz itself,
// and on loopback refuses a foreign Host or Origin with 403.
class Listener {
 public:
  static absl::StatusOr<std::unique_ptr<Listener>> Start(ListenerOptions options, Routes routes);

  // Closes every connection, and waits for running handlers to return.
  virtual ~Listener() = default;

  // As bound: numeric, and never port 0.
  virtual const Address& address() const = 0;
};

}  // namespace secateur::http
