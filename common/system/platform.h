#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

// Every call that is Linux's own. Elsewhere each is its twin in portable.h, which Linux runs in
// tests too, or the same socket option under macOS's name.
namespace secateur::platform {

// The lowest number that the system gives a person's account.
#ifdef __APPLE__
inline constexpr uid_t kFirstLoginUser = 501;
#else
inline constexpr uid_t kFirstLoginUser = 1000;
#endif

// Each returns a non-blocking, close-on-exec descriptor, or -1 with errno set.
int OpenSocket(int family);
int AcceptSocket(int listening);

// Small writes go at once, and a peer that vanishes is noticed within two minutes.
void TuneConnection(int descriptor);

// Keep-alive rests while bytes are unacknowledged. This gives those the same two minutes, in place
// of fifteen, and as long to a peer that takes none.
void LimitUnacknowledgedTime(int descriptor);

// How many of the bytes written the peer has not acknowledged.
size_t UnacknowledgedBytes(int descriptor);

// How many bytes have come in on a TCP connection.
uint64_t ReceivedBytes(int descriptor);

// The user who has this machine's TCP socket with those ports; with `remote_port` 0, the one that
// listens. Nullopt if that cannot be told for sure. It takes milliseconds.
std::optional<uid_t> OwnerOfSocket(uint16_t local_port, uint16_t remote_port);

// A descriptor that has something to read whenever a file in one of the folders is saved, moved or
// removed. Where that cannot be had it is -1, and the caller has to look for itself.
int WatchFolders(const std::vector<std::string>& folders);

// The file of the running program.
std::string ProgramPath();

// The listening sockets that launchd holds for this job, in the order of `names`, up to the first
// that it lacks. Empty on any system but macOS.
std::vector<int> LaunchdSockets(const std::vector<std::string>& names);

// Has the allocator return large blocks to the system. Call it before any thread starts.
void TuneAllocator();

// As text.rfind(byte), many bytes at a time.
size_t FindLast(std::string_view text, char byte);

}  // namespace secateur::platform
