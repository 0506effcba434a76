#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "demo/standin/provider.h"

namespace secateur::standin {

// Serves a Provider over plain HTTP/1.1 on 127.0.0.1, with a thread for each connection, and the
// Responses API also over WebSocket. Beside the vendors' paths it has:
//   GET  /healthz
//   GET  /standin/bill      the Bill, as JSON
//   GET  /standin/log       the receipts, as JSON
//   GET  /standin/last      the newest request's body
//   PUT  /standin/script    see ScriptFromJson
//   POST /standin/release   as Release
class Server {
 public:
  // `provider` is borrowed and must outlive the server. Port 0 is any free one.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Provider& provider, uint16_t port = 0);
  // Closes every connection.
  virtual ~Server() = default;

  // Such as "http://127.0.0.1:40123".
  virtual std::string url() const = 0;
  // Lets go the answers to all requests received so far that are, or will be, held.
  virtual void Release() = 0;
};

}  // namespace secateur::standin
