#include "agent/meter/event_stream.h"

namespace secateur::agent {
namespace {

// A frame is its length, its headers' length and a checksum; headers; payload; another checksum.
constexpr size_t kPreludeBytes = 12;
constexpr size_t kTrailerBytes = 4;

// The header as it is encoded: the name's length, the name, 7 for a string, its length, its text.
constexpr char kEventHeader[] =
    "\x0d:message-type\x07\x00\x05"
    "event";

size_t BigEndian32(std::string_view bytes) {
  size_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace

void EventStreamSplitter::Feed(std::string_view bytes, Visit visit) {
  if (lost_) return;
  if (held_.empty()) {
    held_ = TakeFrames(bytes, visit);
    return;
  }
  held_ += bytes;
  held_.erase(0, held_.size() - TakeFrames(held_, visit).size());
}

std::string_view EventStreamSplitter::TakeFrames(std::string_view bytes, Visit visit) {
  while (bytes.size() >= kPreludeBytes) {
    const size_t total = BigEndian32(bytes);
    const size_t header_bytes = BigEndian32(bytes.substr(4));
    const size_t overhead = kPreludeBytes + header_bytes + kTrailerBytes;
    if (total < overhead || total > max_frame_bytes_) {
      lost_ = true;
      return {};
    }
    if (bytes.size() < total) break;
    const std::string_view headers = bytes.substr(kPreludeBytes, header_bytes);
    visit(bytes.substr(kPreludeBytes + header_bytes, total - overhead),
          headers.find(kEventHeader, 0, sizeof kEventHeader - 1) == std::string_view::npos);
    bytes.remove_prefix(total);
  }
  return bytes;
}

}  // namespace secateur::agent
