#include "common/system/platform.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <malloc.h>
#include <sys/inotify.h>
#else
#include <climits>

#include <launch.h>
#include <mach-o/dyld.h>
#include <netinet/tcp.h>

#include "common/system/portable.h"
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

std::string ProgramPath() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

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

uint64_t ReceivedBytes(int descriptor) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_bytes_received;
}

std::optional<uid_t> OwnerOfSocket(uint16_t local_port, uint16_t remote_port) {
  const std::string local_end = fmt::format(":{:04X}", local_port);
  const std::string remote_end = fmt::format(":{:04X}", remote_port);
  std::set<uid_t> owners;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line, local, remote, skipped; std::getline(file, line);) {
      std::istringstream fields(line);
      fields >> skipped >> local >> remote;
      if (!local.ends_with(local_end) || !remote.ends_with(remote_end)) continue;
      uid_t user = 0;
      uint64_t inode = 0;
      fields >> skipped >> skipped >> skipped >> skipped >> user >> skipped >> inode;
      // A socket that its process has closed is listed as root's.
      if (inode == 0) return std::nullopt;
      owners.insert(user);
    }
  }
  return owners.size() == 1 ? std::optional(*owners.begin()) : std::nullopt;
}

int WatchFolders(const std::vector<std::string>& folders) {
  const int descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  for (const std::string& folder : folders) {
    if (inotify_add_watch(descriptor, folder.c_str(),
                          IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB) < 0) {
      if (descriptor >= 0) close(descriptor);
      return -1;
    }
  }
  return descriptor;
}

std::vector<int> LaunchdSockets(const std::vector<std::string>&) { return {}; }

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

std::string ProgramPath() {
  std::string path(PATH_MAX, '\0');
  auto size = static_cast<uint32_t>(path.size());
  _NSGetExecutablePath(path.data(), &size);
  std::error_code unknown;
  return std::filesystem::canonical(path.c_str(), unknown);
}

int OpenSocket(int family) { return portable::OpenSocket(family); }

int AcceptSocket(int listening) { return portable::AcceptSocket(listening); }

void LimitUnacknowledgedTime(int descriptor) {
  SetOption(descriptor, IPPROTO_TCP, TCP_RXT_CONNDROPTIME, kUnacknowledgedSeconds);
}

size_t UnacknowledgedBytes(int descriptor) {
  int bytes = 0;
  socklen_t size = sizeof(bytes);
  getsockopt(descriptor, SOL_SOCKET, SO_NWRITE, &bytes, &size);
  return static_cast<size_t>(bytes);
}

uint64_t ReceivedBytes(int descriptor) {
  tcp_connection_info info{};
  socklen_t size = sizeof(info);
  getsockopt(descriptor, IPPROTO_TCP, TCP_CONNECTION_INFO, &info, &size);
  return info.tcpi_rxbytes;
}

std::optional<uid_t> OwnerOfSocket(uint16_t local_port, uint16_t remote_port) {
  return portable::OwnerOfSocket(local_port, remote_port);
}

int WatchFolders(const std::vector<std::string>&) { return -1; }

std::vector<int> LaunchdSockets(const std::vector<std::string>& names) {
  return portable::LaunchdSockets(names, launch_activate_socket);
}

void TuneAllocator() {}

size_t FindLast(std::string_view text, char byte) { return portable::FindLast(text, byte); }

#endif

void TuneConnection(int descriptor) {
  SetOption(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(descriptor, IPPROTO_TCP, kKeepAliveIdle, 30);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 15);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

}  // namespace secateur::platform
