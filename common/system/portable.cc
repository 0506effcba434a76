#include "common/system/portable.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"

namespace secateur::portable {
namespace {

int WithFlags(int descriptor) {
  if (descriptor < 0) return descriptor;
  fcntl(descriptor, F_SETFL, O_NONBLOCK);
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return descriptor;
}

// `name` is HOST:PORT for a listener, and otherwise HOST:PORT->HOST:PORT.
bool HasPorts(std::string_view name, uint16_t local_port, uint16_t remote_port) {
  const size_t arrow = name.find("->");
  if (!name.substr(0, arrow).ends_with(fmt::format(":{}", local_port))) return false;
  return arrow == std::string_view::npos ? remote_port == 0
                                         : name.ends_with(fmt::format(":{}", remote_port));
}

}  // namespace

int OpenSocket(int family) { return WithFlags(socket(family, SOCK_STREAM, 0)); }

int AcceptSocket(int listening) { return WithFlags(accept(listening, nullptr, nullptr)); }

std::optional<uid_t> OwnerOfSocket(uint16_t local_port, uint16_t remote_port) {
  const std::string command =
      fmt::format("PATH=/usr/sbin:/usr/bin lsof -nPw -iTCP:{} -Fun", local_port);
  FILE* const output = popen(command.c_str(), "r");  // NOLINT: only a number varies.
  if (output == nullptr) return std::nullopt;
  // A line "uUID" for each process, and then "nNAME" for each of its sockets.
  std::set<uid_t> owners;
  uid_t user = 0;
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), output) != nullptr;) {
    if (line[0] == 'u') user = static_cast<uid_t>(std::strtoul(&line[1], nullptr, 10));
    if (line[0] == 'n' && HasPorts(Trim(&line[1]), local_port, remote_port)) owners.insert(user);
  }
  pclose(output);
  return owners.size() == 1 ? std::optional(*owners.begin()) : std::nullopt;
}

std::vector<int> LaunchdSockets(const std::vector<std::string>& names,
                                int (*activate)(const char* name, int** sockets, size_t* count)) {
  std::vector<int> held;
  for (const std::string& name : names) {
    int* sockets = nullptr;
    size_t count = 0;
    if (activate(name.c_str(), &sockets, &count) != 0) break;
    // A name with several addresses gets a socket for each. The first is served.
    if (count > 0) held.push_back(sockets[0]);
    for (size_t i = 1; i < count; ++i) close(sockets[i]);
    std::free(sockets);
    if (count == 0) break;
  }
  return held;
}

size_t FindLast(std::string_view text, char byte) { return text.rfind(byte); }

}  // namespace secateur::portable
