#pragma once

#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace secateur::json {

class Value;

// Validates JSON text and finds its spans, copying nothing. It accepts all of RFC 8259: lone
// surrogates, numbers of any size, and any depth. Reuse one to keep its buffers. Not thread-safe.
class Document {
 public:
  // Of brackets, commas, colons and scalars, each of which takes 8 bytes and a reader's time.
  static constexpr size_t kMostTokens = 8'000'000;

  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  // The root, or a missing value if `text` is not JSON or is too complex. Values last until the
  // next call, and no longer than `text`.
  Value Parse(std::string_view text);

  // Whether the last text had more than kMostTokens.
  bool too_complex() const { return too_complex_; }

  // The size of the largest text that the buffers are ready for.
  size_t capacity() const { return capacity_; }

 private:
  friend class Value;

  bool Reserve(size_t size);
  bool CheckGrammar(uint32_t count);
  static bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
  std::string_view Scalar(uint32_t token) const {
    const char* begin = text_.data() + starts_[token];
    const char* end = text_.data() + starts_[token + 1];
    while (end - 1 > begin && IsSpace(end[-1])) --end;
    return {begin, end};
  }

  size_t capacity_ = 0;
  std::string_view text_;
  // Where each token starts, then the text's size.
  std::unique_ptr<uint32_t[]> starts_;
  // For an opening bracket, the token that closes it.
  std::unique_ptr<uint32_t[]> closers_;
  // Whether a printable ASCII character is written as \uXXXX anywhere, so maybe in a key.
  bool escapes_ascii_ = false;
  bool too_complex_ = false;
};

// A place in a Document; cheap to copy. Asking a value for what it does not have, or asking a
// missing value for anything, gives a missing value, an empty range or a default.
class Value {
 public:
  class Iterator;
  struct Range;

  Value() = default;

  explicit operator bool() const { return document_ != nullptr; }
  bool operator==(const Value&) const = default;

  bool IsObject() const { return Lead() == '{'; }
  bool IsArray() const { return Lead() == '['; }
  bool IsString() const { return Lead() == '"'; }
  bool IsTrue() const { return Lead() == 't'; }
  bool IsNull() const { return Lead() == 'n'; }
  // Neither missing nor null.
  bool IsSet() const { return document_ != nullptr && !IsNull(); }

  // The value's own bytes in the text.
  std::string_view Raw() const {
    if (document_ == nullptr) return {};
    if (!IsContainer()) return document_->Scalar(token_);
    return {Begin(), document_->text_.data() + document_->starts_[Last()] + 1};
  }

  // A string's characters. `scratch` is used only if it has escapes. A lone surrogate comes out
  // as its three bytes of WTF-8.
  std::string_view String(std::string& scratch) const;
  std::string String() const;

  // Whether this is a string with those characters. `text` is printable ASCII that needs no escape.
  // Inlined, like `[]`, a comparison with a literal is a few instructions and no call.
  [[gnu::always_inline]] bool Is(std::string_view text) const { return IsString() && Spells(text); }

  // Whether such a string, as a key or a value, is anywhere inside this value.
  bool Mentions(std::string_view text) const;

  // A whole number that fits, also if it is written as 12.0 or 1e3.
  std::optional<int64_t> Int() const;

  // An object's first member of that name.
  Value operator[](std::string_view key) const;
  // The same, but missing if the name stands twice: readers disagree on which one counts.
  Value Only(std::string_view key) const;

  // An array's elements.
  Range Elements() const;
  // An object's values, in order; see Key.
  Range Members() const;
  // Either.
  Range Items() const;
  size_t Size() const;

  // For a value that is a member of an object, its name: a string value.
  Value Key() const { return {document_, token_ - 2}; }

 private:
  friend class Document;
  Value(const Document* document, uint32_t token) : document_(document), token_(token) {}

  const char* Begin() const { return document_->text_.data() + document_->starts_[token_]; }
  char Lead() const { return document_ == nullptr ? '\0' : *Begin(); }
  bool IsContainer() const { return (*Begin() | 0x20) == '{'; }
  uint32_t Last() const { return IsContainer() ? document_->closers_[token_] : token_; }
  // Both are for a string.
  [[gnu::always_inline]] bool Spells(std::string_view text) const {
    const char* begin = Begin() + 1;
    const size_t room = document_->starts_[token_ + 1] - document_->starts_[token_];
    if (room >= text.size() + 2 && begin[text.size()] == '"' &&
        std::memcmp(begin, text.data(), text.size()) == 0) {
      return true;
    }
    return document_->escapes_ascii_ && IsEscaped(text);
  }
  bool IsEscaped(std::string_view text) const;

  const Document* document_ = nullptr;
  uint32_t token_ = 0;
};

class Value::Iterator {
 public:
  Iterator() = default;
  Iterator(Value at, uint32_t closer, uint32_t stride)
      : at_(at), closer_(closer), stride_(stride) {}

  Value operator*() const { return at_; }
  Iterator& operator++() {
    at_.token_ = at_.Last() + stride_;
    return *this;
  }
  bool operator==(std::default_sentinel_t) const { return at_.token_ >= closer_; }

 private:
  Value at_;
  uint32_t closer_ = 0;
  // From one item's last token to the next one's first: past a comma, and a key and a colon.
  uint32_t stride_ = 0;
};

struct Value::Range {
  Iterator first;
  Iterator begin() const { return first; }
  static std::default_sentinel_t end() { return {}; }
  bool empty() const { return first == end(); }
};

inline Value::Range Value::Elements() const {
  return IsArray() ? Range{{{document_, token_ + 1}, Last(), 2}} : Range{};
}

inline Value::Range Value::Members() const {
  return IsObject() ? Range{{{document_, token_ + 3}, Last(), 4}} : Range{};
}

inline Value::Range Value::Items() const { return IsArray() ? Elements() : Members(); }

[[gnu::always_inline]] inline Value Value::operator[](std::string_view key) const {
  for (const Value member : Members()) {
    if (member.Key().Spells(key)) return member;
  }
  return {};
}

}  // namespace secateur::json
