#include "common/system/platform.h"

#include <cstring>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#ifdef __linux__
#include <linux/sockios.h>
#include <malloc.h>
#endif

namespace secateur::platform {
namespace {

constexpr int kUnacknowledgedSeconds = 120;

void SetOption(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof(value));
}

}  // namespace

#ifdef __linux__

constexpr int kKeepAliveIdle = TCP_KEEPIDLE;

int OpenSocket(int family) { return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

int AcceptSocket(int listening) {
  return accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

void LimitUnacknowledgedTime(int descriptor) {
  SetOption(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedSeconds * 1000);
}

size_t UnacknowledgedBytes(int descriptor) {
  int bytes = 0;
  ioctl(descriptor, SIOCOUTQ, &bytes);
  return static_cast<size_t>(bytes);
}

void TuneAllocator() {
#ifdef __GLIBC__
  // Left alone, glibc raises both after one huge request, and then keeps its memory for good.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

size_t FindLast(std::string_view text, char byte) {
  const auto* found = static_cast<const char*>(memrchr(text.data(), byte, text.size()));
  return found == nullptr ? std::string_view::npos : found - text.data();
}

#else

constexpr int kKeepAliveIdle = TCP_KEEPALIVE;

namespace {

int WithFlags(int descriptor) {
  if (descriptor < 0) return descriptor;
  fcntl(descriptor, F_SETFL, O_NONBLOCK);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return descriptor;
}

}  // namespace

int OpenSocket(int family) { return WithFlags(socket(family, SOCK_STREAM, 0)); }

int AcceptSocket(int listening) { return WithFlags(accept(listening, nullptr, nullptr)); }

void LimitUnacknowledgedTime(int descriptor) {
  SetOption(descriptor, IPPROTO_TCP, TCP_RXT_CONNDROPTIME, kUnacknowledgedSeconds);
}

size_t UnacknowledgedBytes(int descriptor) {
  int bytes = 0;
  socklen_t size = sizeof(bytes);
  getsockopt(descriptor, SOL_SOCKET, SO_NWRITE, &bytes, &size);
  return static_cast<size_t>(bytes);
}

void TuneAllocator() {}

size_t FindLast(std::string_view text, char byte) { return text.rfind(byte); }

#endif

void TuneConnection(int descriptor) {
  SetOption(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(descriptor, IPPROTO_TCP, kKeepAliveIdle, 30);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 15);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

}  // namespace secateur::platform
