#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

// The calls of platform.h, for a system that is not Linux. Only platform.cc and tests use them.
namespace secateur::portable {

int OpenSocket(int family);
int AcceptSocket(int listening);

// Asks lsof, which macOS has. Unless this process is root's, it sees only its own user's sockets.
std::optional<uid_t> OwnerOfSocket(uint16_t local_port, uint16_t remote_port);

// `activate` is launch_activate_socket(3).
std::vector<int> LaunchdSockets(const std::vector<std::string>& names,
                                int (*activate)(const char* name, int** sockets, size_t* count));

size_t FindLast(std::string_view text, char byte);

}  // namespace secateur::portable
