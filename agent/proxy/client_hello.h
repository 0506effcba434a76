#pragma once

#include <string_view>

namespace secateur::agent::proxy {

enum class Opening {
  kIncomplete,
  // A TLS hello that allows HTTP/1.1, or one that only OpenSSL can judge.
  kReadable,
  // No TLS, or a client such as gRPC's that insists on another protocol.
  kUnreadable,
};

// What the first bytes inside a CONNECT say of the client.
Opening JudgeOpening(std::string_view bytes);

}  // namespace secateur::agent::proxy
