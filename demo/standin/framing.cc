#include "demo/standin/framing.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::standin {
namespace {

// Total length, length of the headers, and a checksum of those two.
constexpr size_t kPreludeSize = 12;
constexpr size_t kChecksumSize = 4;
constexpr char kStringHeader = 7;

void PutNumber(std::string& out, size_t value, int size) {
  while (size-- > 0) out += static_cast<char>(value >> (8 * size));
}

size_t Number(std::string_view bytes) {
  size_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

size_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void PutHeader(std::string& out, std::string_view name, std::string_view value) {
  PutNumber(out, name.size(), 1);
  out.append(name).push_back(kStringHeader);
  PutNumber(out, value.size(), 2);
  out += value;
}

std::string BinaryFrame(const Event& event) {
  std::string headers;
  PutHeader(headers, event.is_error ? ":exception-type" : ":event-type", event.name);
  PutHeader(headers, ":content-type", "application/json");
  PutHeader(headers, ":message-type", event.is_error ? "exception" : "event");
  const std::string payload = Print(event.data);
  std::string frame;
  PutNumber(frame, kPreludeSize + headers.size() + payload.size() + kChecksumSize, 4);
  PutNumber(frame, headers.size(), 4);
  PutNumber(frame, Checksum(frame), 4);
  frame.append(headers).append(payload);
  PutNumber(frame, Checksum(frame), 4);
  return frame;
}

std::string FrameOne(Framing framing, const Event& event, bool first) {
  switch (framing) {
    case Framing::kJsonArray:
      return (first ? "[" : ",\r\n") + Print(event.data);
    case Framing::kEventStream:
      return BinaryFrame(event);
    case Framing::kWrappedEventStream:
      if (event.is_error) return BinaryFrame(event);
      return BinaryFrame({"chunk", Object{{"bytes", absl::Base64Escape(Print(event.data))}}});
    default:
      const std::string data = "data: " + Print(event.data) + "\n\n";
      return event.name.empty() ? data : "event: " + event.name + "\n" + data;
  }
}

absl::StatusOr<std::vector<Event>> UnframeBinary(std::string_view stream, bool wrapped) {
  std::vector<Event> events;
  while (!stream.empty()) {
    const size_t size = Number(stream.substr(0, 4));
    if (size < kPreludeSize + kChecksumSize || size > stream.size()) {
      return absl::DataLossError("a frame is cut short");
    }
    const std::string_view frame = stream.substr(0, size - kChecksumSize);
    if (Checksum(frame) != Number(stream.substr(frame.size(), kChecksumSize))) {
      return absl::DataLossError("a frame's checksum is wrong");
    }
    // BinaryFrame puts the event's name first.
    const std::string_view header = frame.substr(kPreludeSize);
    const size_t key_size = Number(header.substr(0, 1));
    Event& event = events.emplace_back();
    event.is_error = header.substr(1, key_size) == ":exception-type";
    event.name = header.substr(key_size + 4, Number(header.substr(key_size + 2, 2)));
    ASSIGN_OR_RETURN(event.data, Parse(header.substr(Number(frame.substr(4, 4)))));
    if (wrapped && !event.is_error) {
      std::string inner;
      absl::Base64Unescape(std::string(Text(At(event.data, "bytes"))), &inner);
      ASSIGN_OR_RETURN(event.data, Parse(inner));
      event.name = Text(At(event.data, "type"));
    }
    stream.remove_prefix(size);
  }
  return events;
}

absl::StatusOr<std::vector<Event>> UnframeSse(std::string_view stream) {
  std::vector<Event> events;
  std::string name;
  for (const std::string& line : SplitList(stream, '\n')) {
    if (line.starts_with("event: ")) name = line.substr(7);
    if (!line.starts_with("data: {")) continue;
    ASSIGN_OR_RETURN(Json data, Parse(std::string_view(line).substr(6)));
    const bool is_error = name == "error" || Has(data, "error");
    events.push_back({name, std::move(data), is_error});
  }
  return events;
}

}  // namespace

std::string_view ContentType(Framing framing) {
  if (framing == Framing::kJsonArray) return "application/json";
  if (framing == Framing::kSse || framing == Framing::kSseWithDone) return "text/event-stream";
  return "application/vnd.amazon.eventstream";
}

std::vector<std::string> Frame(Framing framing, const std::vector<Event>& events) {
  std::vector<std::string> pieces;
  for (const Event& event : events) pieces.push_back(FrameOne(framing, event, pieces.empty()));
  if (framing == Framing::kJsonArray) pieces.emplace_back("]");
  if (framing == Framing::kSseWithDone && !events.back().is_error) {
    pieces.emplace_back("data: [DONE]\n\n");
  }
  return pieces;
}

absl::StatusOr<std::vector<Event>> Unframe(Framing framing, std::string_view stream) {
  if (framing == Framing::kSse || framing == Framing::kSseWithDone) return UnframeSse(stream);
  if (framing != Framing::kJsonArray) {
    return UnframeBinary(stream, framing == Framing::kWrappedEventStream);
  }
  ASSIGN_OR_RETURN(const Json array, Parse(stream));
  std::vector<Event> events;
  for (const Json& data : Items(array)) events.push_back({"", data, Has(data, "error")});
  return events;
}

}  // namespace secateur::standin
