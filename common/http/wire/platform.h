#pragma once

#include <cstddef>

// The socket calls that are Linux's own.
namespace secateur::http::platform {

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

}  // namespace secateur::http::platform
