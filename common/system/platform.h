#pragma once

#include <cstddef>
#include <string_view>

// Every call that is Linux's own. Only the Linux half of each is tested; the other is for macOS.
namespace secateur::platform {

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

// Has the allocator return large blocks to the system. Call it before any thread starts.
void TuneAllocator();

// As text.rfind(byte), many bytes at a time.
size_t FindLast(std::string_view text, char byte);

}  // namespace secateur::platform
