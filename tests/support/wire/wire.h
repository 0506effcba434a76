#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "common/http/connection.h"

// Ends of HTTP connections that a test works by hand. Calls block, and throw if they fail or take
// longer than a minute.
namespace secateur::testing {

struct WireMessage {
  // The start line less its version, then the headers, each ending in "\n".
  std::string head;
  int status = 0;
  std::string body;

  bool Has(std::string_view line) const;
};

class Wire {
 public:
  static Wire To(const http::Address& address);
  Wire(http::Socket socket, http::Incoming incoming);

  // Each fails with the handshake's error.
  absl::Status AcceptTls(const http::TlsIdentity& identity);
  absl::Status ConnectTls(const std::string& host, const std::string& roots);

  void Send(std::string_view bytes);
  // False if the peer has gone, or takes nothing for `silence`.
  bool TrySend(std::string_view bytes, std::chrono::milliseconds silence = std::chrono::minutes(1));

  WireMessage Read();
  WireMessage ReadHead(bool answers_head = false);
  // At least `size` bytes more of the body.
  std::string ReadBody(size_t size);
  // Fails if the body is cut short.
  absl::StatusOr<std::string> ReadRest();
  // At least `size` bytes, whatever they are.
  std::string ReadRaw(size_t size);
  // Waits for the peer to close or reset, and returns what came first.
  std::string ReadToClose();

  void EndOutput() { connection_->EndOutput(); }
  void Close() { connection_.reset(); }
  void Reset();

 private:
  http::Incoming incoming_;
  std::unique_ptr<http::Connection> connection_;
};

// Listens on a free port of loopback.
class WireServer {
 public:
  WireServer();

  const http::Address& address() const { return address_; }
  Wire Accept();
  bool HasCaller(std::chrono::milliseconds patience = {}) const;

 private:
  http::Socket socket_;
  http::Address address_;
};

}  // namespace secateur::testing
