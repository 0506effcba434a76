#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <sys/socket.h>

#include "common/http/message/address.h"

// TCP sockets. None blocks, and none passes to a child process.
namespace secateur::http {

// Owns a descriptor.
class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  int descriptor() const { return descriptor_; }
  Address LocalAddress() const;
  Address PeerAddress() const;
  // Makes closing tell the peer that something went wrong.
  void ResetOnClose() const;

 private:
  int descriptor_;
};

struct Endpoint {
  sockaddr_storage address;
  socklen_t size;
};

// Blocks while it asks DNS. The result is not empty, and alternates between IPv6 and IPv4.
absl::StatusOr<std::vector<Endpoint>> Resolve(const Address& address);
// Nullopt unless the host is numeric.
std::optional<std::vector<Endpoint>> ResolveNumeric(const Address& address);

// Takes over `inherited` if there is one, and otherwise binds `address`.
absl::StatusOr<Socket> Listen(const Address& address, std::optional<int> inherited = std::nullopt);

// Nullopt if nobody is waiting. An error, such as too many open files, may pass.
absl::StatusOr<std::optional<Socket>> Accept(const Socket& listening);

// The attempt is over once the socket is writable; ConnectResult then says how it went.
absl::StatusOr<Socket> BeginConnect(const Endpoint& endpoint);
absl::Status ConnectResult(const Socket& socket);

// Raises the process's soft limit on descriptors, usually 1,024, to its hard limit.
void AllowAllDescriptors();

// UNAVAILABLE, with the system's words for `error`.
absl::Status SystemError(int error);

}  // namespace secateur::http
