#pragma once

#include <vector>

// systemd's protocols, as in sd_listen_fds(3) and sd_notify(3). They are too small to be worth a
// library that macOS lacks. Under no service manager, neither does anything.
namespace secateur::cli {

// The descriptors that were passed to this process, in the order of the socket unit's lines; or
// launchd's sockets Proxy and Api.
std::vector<int> InheritedSockets();

void AnnounceReadiness();

}  // namespace secateur::cli
