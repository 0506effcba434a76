#include "common/http/socket.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/status.h"
#include "common/system/platform.h"

namespace secateur::http {
namespace {

const sockaddr* AsSockaddr(const Endpoint& endpoint) {
  return reinterpret_cast<const sockaddr*>(&endpoint.address);
}

Address AddressOf(int descriptor, decltype(getsockname) query) {
  Endpoint endpoint{.size = sizeof(sockaddr_storage)};
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (query(descriptor, reinterpret_cast<sockaddr*>(&endpoint.address), &endpoint.size) != 0 ||
      getnameinfo(AsSockaddr(endpoint), endpoint.size, host.data(), host.size(), port.data(),
                  port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return {host.data(), static_cast<uint16_t>(std::strtoul(port.data(), nullptr, 10))};
}

absl::StatusOr<std::vector<Endpoint>> Lookup(const Address& address, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
      error != 0) {
    return Within("cannot look the name up", error == EAI_SYSTEM
                                                 ? SystemError(errno)
                                                 : absl::UnavailableError(gai_strerror(error)));
  }
  std::array<std::vector<Endpoint>, 2> families;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Endpoint& endpoint = families[entry->ai_family == found->ai_family ? 0 : 1].emplace_back();
    std::memcpy(&endpoint.address, entry->ai_addr, entry->ai_addrlen);
    endpoint.size = entry->ai_addrlen;
  }
  freeaddrinfo(found);
  std::vector<Endpoint> endpoints;
  for (size_t i = 0; i < std::max(families[0].size(), families[1].size()); ++i) {
    for (const auto& family : families) {
      if (i < family.size()) endpoints.push_back(family[i]);
    }
  }
  return endpoints;
}

absl::StatusOr<Socket> Adopt(int descriptor) {
  int listening = 0;
  socklen_t size = sizeof(listening);
  if (getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0 || listening == 0) {
    return Invalid("the inherited descriptor {} is not a listening socket", descriptor);
  }
  fcntl(descriptor, F_SETFL, O_NONBLOCK);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return Socket(descriptor);
}

absl::StatusOr<Socket> Bind(const Address& address) {
  ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints, Resolve(address));
  // Of a name with both kinds of address, clients are surest to try IPv4.
  const auto v4 = std::ranges::find(endpoints, AF_INET,
                                    [](const Endpoint& each) { return each.address.ss_family; });
  const Endpoint& endpoint = v4 != endpoints.end() ? *v4 : endpoints.front();
  Socket socket(platform::OpenSocket(endpoint.address.ss_family));
  const int on = 1;
  if (socket.descriptor() < 0 ||
      setsockopt(socket.descriptor(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
      bind(socket.descriptor(), AsSockaddr(endpoint), endpoint.size) != 0 ||
      listen(socket.descriptor(), SOMAXCONN) != 0) {
    return SystemError(errno);
  }
  return socket;
}

}  // namespace

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Address Socket::LocalAddress() const { return AddressOf(descriptor_, getsockname); }
Address Socket::PeerAddress() const { return AddressOf(descriptor_, getpeername); }

void Socket::ResetOnClose() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}

absl::StatusOr<std::vector<Endpoint>> Resolve(const Address& address) { return Lookup(address, 0); }

std::optional<std::vector<Endpoint>> ResolveNumeric(const Address& address) {
  absl::StatusOr<std::vector<Endpoint>> endpoints = Lookup(address, AI_NUMERICHOST);
  if (!endpoints.ok()) return std::nullopt;
  return *std::move(endpoints);
}

absl::StatusOr<Socket> Listen(const Address& address, std::optional<int> inherited) {
  if (inherited) return Adopt(*inherited);
  absl::StatusOr<Socket> socket = Bind(address);
  if (!socket.ok()) return Within("cannot listen on " + address.ToString(), socket.status());
  return socket;
}

absl::StatusOr<std::optional<Socket>> Accept(const Socket& listening) {
  while (true) {
    if (const int descriptor = platform::AcceptSocket(listening.descriptor()); descriptor >= 0) {
      platform::TuneConnection(descriptor);
      return std::optional(Socket(descriptor));
    }
    if (errno == EAGAIN) return std::optional<Socket>();
    if (errno != EINTR && errno != ECONNABORTED) return SystemError(errno);
  }
}

absl::StatusOr<Socket> BeginConnect(const Endpoint& endpoint) {
  Socket socket(platform::OpenSocket(endpoint.address.ss_family));
  if (socket.descriptor() < 0) return SystemError(errno);
  platform::TuneConnection(socket.descriptor());
  platform::LimitUnacknowledgedTime(socket.descriptor());
  if (connect(socket.descriptor(), AsSockaddr(endpoint), endpoint.size) != 0 &&
      errno != EINPROGRESS) {
    return SystemError(errno);
  }
  return socket;
}

absl::Status ConnectResult(const Socket& socket) {
  int error = 0;
  socklen_t size = sizeof(error);
  getsockopt(socket.descriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error == 0 ? absl::OkStatus() : SystemError(error);
}

void AllowAllDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status SystemError(int error) {
  return absl::UnavailableError(std::system_category().message(error));
}

}  // namespace secateur::http
