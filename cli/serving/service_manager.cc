#include "cli/serving/service_manager.h"

#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include <absl/strings/numbers.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/http/socket.h"
#include "common/system/platform.h"

namespace secateur::cli {
namespace {

constexpr int kFirstInherited = 3;

// 0 if it is not set.
uint32_t NumberIn(const char* variable) {
  const char* text = std::getenv(variable);
  uint32_t number = 0;
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number : 0;
}

}  // namespace

std::vector<int> InheritedSockets() {
  // The variables may have been meant for a parent.
  if (static_cast<pid_t>(NumberIn("LISTEN_PID")) != getpid()) {
    return platform::LaunchdSockets({"Proxy", "Api"});
  }
  std::vector<int> sockets(NumberIn("LISTEN_FDS"));
  std::iota(sockets.begin(), sockets.end(), kFirstInherited);
  return sockets;
}

void AnnounceReadiness() {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view path = variable != nullptr ? variable : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(address.sun_path)) return;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  const http::Socket sender(socket(AF_UNIX, SOCK_DGRAM, 0));
  constexpr std::string_view kReady = "READY=1";
  sendto(sender.descriptor(), kReady.data(), kReady.size(), 0,
         reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + path.size());
}

}  // namespace secateur::cli
