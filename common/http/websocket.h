#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

// WebSocket frames (RFC 6455) and their one common extension, permessage-deflate (RFC 7692), with
// no I/O. Beast has them only as a stream that owns its socket.
namespace secateur::http::websocket {

enum class Opcode : uint8_t { kText = 1, kBinary = 2, kClose = 8, kPing = 9, kPong = 10 };

inline bool IsControl(Opcode opcode) { return opcode >= Opcode::kClose; }

// What a server's Sec-WebSocket-Extensions has settled.
struct Extensions {
  bool deflate = false;
  // Of the window that a client may compress with.
  int client_window_bits = 15;
};

// Nullopt if it names an extension that is not known here, so that the frames cannot be read.
std::optional<Extensions> ParseExtensions(std::string_view header);

// Finds one side's messages in bytes that are cut anywhere. After an error it must not be used.
class Reader {
 public:
  using Sink = absl::FunctionRef<absl::Status(std::string_view)>;

  Reader(const Extensions& extensions, size_t max_message_bytes);
  ~Reader();

  // Takes bytes off `input` up to the end of a message, and returns its opcode; nullopt if they run
  // out first. A text or binary message goes to `sink` in pieces, unmasked and inflated. A control
  // message, which may come between two of those pieces, is left in control(). Fails with the
  // sink's error, INVALID_ARGUMENT for a fault in the protocol, or OUT_OF_RANGE past the limit.
  absl::StatusOr<std::optional<Opcode>> Read(std::string_view& input, Sink sink);
  std::string_view control() const { return control_; }

 private:
  class Inflater;

  // False if more of the frame's header is needed.
  bool CollectHeader(std::string_view& input);
  absl::Status BeginFrame();
  absl::Status TakePayload(std::string_view bytes, Sink sink);
  absl::Status Deliver(std::string_view bytes, Sink sink);

  const size_t max_message_bytes_;
  // Null without the extension.
  const std::unique_ptr<Inflater> inflater_;

  // The frame under way.
  std::string header_;
  bool in_payload_ = false;
  bool final_ = false;
  std::optional<Opcode> control_opcode_;
  std::string mask_;
  uint64_t payload_size_ = 0;
  uint64_t payload_read_ = 0;
  std::string control_;

  // The text or binary message under way.
  std::optional<Opcode> message_opcode_;
  bool compressed_ = false;
  size_t message_size_ = 0;
};

// Each appends a whole message as one frame. A server's is never compressed. A client's is masked,
// and compressed where `extensions` allow it, with no reference to earlier messages.
void AppendServerFrame(std::string& out, Opcode opcode, std::string_view payload);
void AppendClientFrame(std::string& out, Opcode opcode, std::span<const std::string_view> payload,
                       const Extensions& extensions);

// The payload of a close frame.
std::string CloseReason(uint16_t code, std::string_view text);

}  // namespace secateur::http::websocket
