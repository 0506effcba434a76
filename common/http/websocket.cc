#include "common/http/websocket.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>
#include <vector>

#include <openssl/rand.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::http::websocket {
namespace {

constexpr uint8_t kFinal = 0x80;
constexpr uint8_t kCompressed = 0x40;
constexpr uint8_t kReserved = 0x30;
constexpr uint8_t kOpcodeBits = 0x0f;
constexpr uint8_t kMasked = 0x80;
constexpr uint8_t kLengthBits = 0x7f;
constexpr size_t kMaxShortLength = 125;
constexpr uint8_t kTwoByteLength = 126;
constexpr uint8_t kEightByteLength = 127;
constexpr size_t kMaskBytes = 4;
constexpr size_t kPieceBytes = 16 << 10;
// Each compressed message ends so, and is sent without it.
constexpr std::string_view kDeflateTail("\0\0\xff\xff", 4);
// zlib cannot compress with the smallest window that the protocol allows.
constexpr int kSmallestZlibWindowBits = 9;

uint8_t ByteAt(std::string_view text, size_t index) { return static_cast<uint8_t>(text[index]); }

size_t ExtendedLengthBytes(uint8_t second) {
  const uint8_t length = second & kLengthBits;
  return length == kEightByteLength ? 8 : length == kTwoByteLength ? 2 : 0;
}

// `offset` is where `bytes` begin in their frame's payload.
void ApplyMask(std::span<char> bytes, std::string_view mask, uint64_t offset) {
  std::array<char, sizeof(uint64_t)> turned{};
  for (size_t i = 0; i < turned.size(); ++i) turned[i] = mask[(offset + i) % kMaskBytes];
  uint64_t wide = 0;
  std::memcpy(&wide, turned.data(), sizeof wide);
  size_t at = 0;
  for (; at + sizeof wide <= bytes.size(); at += sizeof wide) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    word ^= wide;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  for (; at < bytes.size(); ++at)
    bytes[at] = static_cast<char>(bytes[at] ^ turned[at % kMaskBytes]);
}

void AppendBigEndian(std::string& out, uint64_t number, size_t bytes) {
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
}

void AppendHeader(std::string& out, Opcode opcode, uint8_t flags, uint8_t masked, size_t size) {
  out += static_cast<char>(kFinal | flags | static_cast<uint8_t>(opcode));
  const uint8_t length = size <= kMaxShortLength ? static_cast<uint8_t>(size)
                         : size <= UINT16_MAX    ? kTwoByteLength
                                                 : kEightByteLength;
  out += static_cast<char>(masked | length);
  AppendBigEndian(out, size, ExtendedLengthBytes(length));
}

std::string Deflate(std::span<const std::string_view> pieces, int window_bits) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -window_bits, kMemoryLevel, Z_DEFAULT_STRATEGY);
  std::string out;
  std::array<char, kPieceBytes> buffer;
  const auto compress = [&](std::string_view piece, int flush) {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = piece.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = buffer.size();
      deflate(&stream, flush);
      out.append(buffer.data(), buffer.size() - stream.avail_out);
    } while (stream.avail_out == 0);
  };
  for (const std::string_view piece : pieces) compress(piece, Z_NO_FLUSH);
  compress({}, Z_SYNC_FLUSH);
  deflateEnd(&stream);
  out.resize(out.size() - kDeflateTail.size());
  return out;
}

}  // namespace

std::optional<Extensions> ParseExtensions(std::string_view header) {
  constexpr std::string_view kClientWindow = "client_max_window_bits";
  const std::vector<std::string> parts = SplitList(Lowercase(header), ';');
  if (parts.empty()) return Extensions();
  if (parts.front() != "permessage-deflate" || header.find(',') != std::string_view::npos) {
    return std::nullopt;
  }
  Extensions extensions{.deflate = true};
  for (const std::string& part : parts) {
    const size_t digits = part.find_first_of("0123456789");
    if (!part.starts_with(kClientWindow) || digits == std::string::npos) continue;
    std::from_chars(part.data() + digits, part.data() + part.size(), extensions.client_window_bits);
  }
  extensions.client_window_bits = std::min(extensions.client_window_bits, MAX_WBITS);
  return extensions;
}

// It keeps the largest window from message to message, which suits whatever was agreed.
class Reader::Inflater {
 public:
  Inflater() { inflateInit2(&stream_, -MAX_WBITS); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  absl::Status Feed(std::string_view bytes, Sink sink) {
    std::array<char, kPieceBytes> buffer;
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream_.avail_out = buffer.size();
      const int result = inflate(&stream_, Z_SYNC_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        return Invalid("a compressed WebSocket message is corrupt");
      }
      // A sender may end a message with a final block, and still refer back to it.
      if (result == Z_STREAM_END) inflateResetKeep(&stream_);
      RETURN_IF_ERROR(sink({buffer.data(), buffer.size() - stream_.avail_out}));
    } while (stream_.avail_in > 0 || stream_.avail_out == 0);
    return absl::OkStatus();
  }

 private:
  z_stream stream_{};
};

Reader::Reader(const Extensions& extensions, size_t max_message_bytes)
    : max_message_bytes_(max_message_bytes),
      inflater_(extensions.deflate ? std::make_unique<Inflater>() : nullptr) {}

Reader::~Reader() = default;

absl::StatusOr<std::optional<Opcode>> Reader::Read(std::string_view& input, Sink sink) {
  while (true) {
    if (!in_payload_) {
      if (!CollectHeader(input)) return std::optional<Opcode>();
      RETURN_IF_ERROR(BeginFrame());
    }
    while (payload_read_ < payload_size_) {
      if (input.empty()) return std::optional<Opcode>();
      const std::string_view bytes =
          input.substr(0, std::min<uint64_t>(payload_size_ - payload_read_, kPieceBytes));
      input.remove_prefix(bytes.size());
      RETURN_IF_ERROR(TakePayload(bytes, sink));
    }
    in_payload_ = false;
    if (control_opcode_) return control_opcode_;
    if (!final_) continue;
    if (compressed_) RETURN_IF_ERROR(Deliver(kDeflateTail, sink));
    return std::exchange(message_opcode_, std::nullopt);
  }
}

bool Reader::CollectHeader(std::string_view& input) {
  const auto collect = [&](size_t size) {
    const std::string_view more = input.substr(0, size - std::min(size, header_.size()));
    header_ += more;
    input.remove_prefix(more.size());
    return header_.size() >= size;
  };
  if (!collect(2)) return false;
  const uint8_t second = ByteAt(header_, 1);
  return collect(2 + ExtendedLengthBytes(second) + ((second & kMasked) != 0 ? kMaskBytes : 0));
}

absl::Status Reader::BeginFrame() {
  const std::string header = std::exchange(header_, "");
  const uint8_t first = ByteAt(header, 0);
  const size_t length_bytes = ExtendedLengthBytes(ByteAt(header, 1));
  payload_size_ = length_bytes == 0 ? ByteAt(header, 1) & kLengthBits : 0;
  for (size_t i = 0; i < length_bytes; ++i)
    payload_size_ = payload_size_ << 8 | ByteAt(header, 2 + i);
  payload_read_ = 0;
  mask_ = header.substr(2 + length_bytes);
  final_ = (first & kFinal) != 0;
  in_payload_ = true;
  control_opcode_.reset();

  const auto opcode = static_cast<Opcode>(first & kOpcodeBits);
  const bool compressed = (first & kCompressed) != 0;
  bool sound = (first & kReserved) == 0;
  if (opcode == Opcode::kText || opcode == Opcode::kBinary) {
    sound = sound && !message_opcode_ && (!compressed || inflater_ != nullptr);
    message_opcode_ = opcode;
    compressed_ = compressed;
    message_size_ = 0;
  } else if (IsControl(opcode)) {
    sound = sound && opcode <= Opcode::kPong && final_ && !compressed &&
            payload_size_ <= kMaxShortLength;
    control_opcode_ = opcode;
    control_.clear();
  } else {
    const bool continues = (first & kOpcodeBits) == 0;
    sound = sound && continues && message_opcode_ && !compressed;
  }
  return sound ? absl::OkStatus() : Invalid("a WebSocket frame is malformed");
}

absl::Status Reader::TakePayload(std::string_view bytes, Sink sink) {
  std::array<char, kPieceBytes> unmasked;
  if (!mask_.empty()) {
    ApplyMask({unmasked.data(), bytes.copy(unmasked.data(), unmasked.size())}, mask_,
              payload_read_);
    bytes = {unmasked.data(), bytes.size()};
  }
  payload_read_ += bytes.size();
  if (!control_opcode_) return Deliver(bytes, sink);
  control_ += bytes;
  return absl::OkStatus();
}

absl::Status Reader::Deliver(std::string_view bytes, Sink sink) {
  const auto bounded = [&](std::string_view piece) {
    message_size_ += piece.size();
    if (message_size_ <= max_message_bytes_) return piece.empty() ? absl::OkStatus() : sink(piece);
    return absl::OutOfRangeError(
        fmt::format("a WebSocket message is larger than {} bytes", max_message_bytes_));
  };
  return compressed_ ? inflater_->Feed(bytes, bounded) : bounded(bytes);
}

void AppendServerFrame(std::string& out, Opcode opcode, std::string_view payload) {
  AppendHeader(out, opcode, 0, 0, payload.size());
  out += payload;
}

void AppendClientFrame(std::string& out, Opcode opcode, std::span<const std::string_view> payload,
                       const Extensions& extensions) {
  const bool compress = extensions.deflate && !IsControl(opcode) &&
                        extensions.client_window_bits >= kSmallestZlibWindowBits;
  const std::string deflated = compress ? Deflate(payload, extensions.client_window_bits) : "";
  const std::string_view deflated_piece = deflated;
  if (compress) payload = {&deflated_piece, 1};
  size_t size = 0;
  for (const std::string_view piece : payload) size += piece.size();
  AppendHeader(out, opcode, compress ? kCompressed : 0, kMasked, size);

  std::string mask(kMaskBytes, '\0');
  RAND_bytes(reinterpret_cast<unsigned char*>(mask.data()), kMaskBytes);
  out += mask;
  out.reserve(out.size() + size);
  for (const std::string_view piece : payload) out += piece;
  ApplyMask(std::span(out).last(size), mask, 0);
}

std::string CloseReason(uint16_t code, std::string_view text) {
  std::string payload;
  AppendBigEndian(payload, code, sizeof code);
  return payload.append(text.substr(0, kMaxShortLength - sizeof code));
}

}  // namespace secateur::http::websocket
