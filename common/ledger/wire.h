#pragma once

#include <cstdint>
#include <string_view>

// Protobuf's encoding, for messages that hold only integers and other messages. A query reads
// millions of them, and a parsed message costs several times as much as its few bytes.
namespace secateur::ledger::wire {

// The most that PutNumber writes.
inline constexpr size_t kMaxNumberBytes = 15;

// Steps through the fields of one message.
class Reader {
 public:
  explicit Reader(std::string_view message)
      : next_(message.data()), end_(message.data() + message.size()) {}

  // False at the end, or at the first fault.
  bool Next() {
    if (next_ == end_) return false;
    tag_ = Varint();
    value_ = Varint();
    if ((tag_ & kTypeMask) == 0) return ok_;
    if (!is_message() || value_ > static_cast<uint64_t>(end_ - next_)) return Fail();
    next_ += value_;
    return ok_;
  }

  bool ok() const { return ok_; }

  uint64_t field() const { return tag_ >> kTypeBits; }
  // Zero and empty for a field of the other kind.
  int64_t number() const { return is_message() ? 0 : static_cast<int64_t>(value_); }
  std::string_view message() const {
    return is_message() ? std::string_view(next_ - value_, value_) : std::string_view();
  }

  static constexpr int kTypeBits = 3;
  static constexpr uint64_t kTypeMask = 7;
  static constexpr uint64_t kMessageType = 2;

 private:
  bool is_message() const { return (tag_ & kTypeMask) == kMessageType; }

  bool Fail() {
    next_ = end_;
    return ok_ = false;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; next_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  const char* next_;
  const char* end_;
  uint64_t tag_ = 0;
  uint64_t value_ = 0;
  bool ok_ = true;
};

// Each of these returns the end of what it wrote.
inline char* PutVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

// Like protobuf, it leaves a zero out.
inline char* PutNumber(uint32_t field, int64_t number, char* out) {
  if (number == 0) return out;
  return PutVarint(static_cast<uint64_t>(number),
                   PutVarint(uint64_t{field} << Reader::kTypeBits, out));
}

// What goes before a message of `size` bytes.
inline char* PutHeader(uint32_t field, size_t size, char* out) {
  return PutVarint(size,
                   PutVarint(uint64_t{field} << Reader::kTypeBits | Reader::kMessageType, out));
}

}  // namespace secateur::ledger::wire
