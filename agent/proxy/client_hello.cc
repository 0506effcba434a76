#include "agent/proxy/client_hello.h"

#include <cstddef>
#include <cstdint>

namespace secateur::agent::proxy {
namespace {

// RFC 8446, sections 5.1 and 4.1.2, and RFC 7301.
constexpr char kHandshakeRecord = 22;
constexpr size_t kRecordHeaderBytes = 5;
constexpr size_t kVersionAndRandomBytes = 2 + 32;
constexpr size_t kAlpnExtension = 16;

// Reading past the end gives nothing.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken.size() == size ? taken : std::string_view();
  }

  size_t Number(size_t size) {
    size_t number = 0;
    for (const char byte : Take(size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  // A field that opens with its length, in `size` bytes.
  std::string_view Vector(size_t size) { return Take(Number(size)); }

 private:
  std::string_view rest_;
};

bool AllowsHttp1(Fields protocols) {
  if (protocols.empty()) return true;
  while (!protocols.empty()) {
    if (protocols.Vector(1).starts_with("http/1.")) return true;
  }
  return false;
}

}  // namespace

Opening JudgeOpening(std::string_view bytes) {
  if (!bytes.empty() && bytes.front() != kHandshakeRecord) return Opening::kUnreadable;
  Fields record(bytes);
  record.Take(3);
  const size_t size = record.Number(2);
  if (bytes.size() < kRecordHeaderBytes + size) return Opening::kIncomplete;

  Fields handshake(record.Take(size));
  handshake.Take(1);
  Fields hello(handshake.Vector(3));
  hello.Take(kVersionAndRandomBytes);
  // The session id, the ciphers and the compression methods.
  for (const size_t length_bytes : {1, 2, 1}) hello.Vector(length_bytes);
  for (Fields extensions(hello.Vector(2)); !extensions.empty();) {
    const size_t type = extensions.Number(2);
    Fields extension(extensions.Vector(2));
    if (type == kAlpnExtension && !AllowsHttp1(Fields(extension.Vector(2)))) {
      return Opening::kUnreadable;
    }
  }
  return Opening::kReadable;
}

}  // namespace secateur::agent::proxy
