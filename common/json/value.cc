#include <charconv>
#include <cmath>

#include <absl/strings/charconv.h>

#include "common/json/document.h"
#include "common/json/escapes.h"

namespace secateur::json {

std::string_view Value::String(std::string& scratch) const {
  if (!IsString()) return {};
  const std::string_view raw = Raw();
  const std::string_view inside = raw.substr(1, raw.size() - 2);
  if (inside.find('\\') == std::string_view::npos) return inside;
  scratch = Unescape(inside);
  return scratch;
}

std::string Value::String() const {
  std::string scratch;
  return std::string(String(scratch));
}

bool Value::IsEscaped(std::string_view text) const {
  constexpr size_t kLongestEscape = 6;
  std::string scratch;
  return Raw().size() <= text.size() * kLongestEscape + 2 && String(scratch) == text;
}

bool Value::Mentions(std::string_view text) const {
  if (document_ == nullptr) return false;
  const uint32_t* const starts = document_->starts_.get();
  for (uint32_t token = token_, last = Last(); token <= last; ++token) {
    // Most tokens are too short, which shows without a look at the text.
    if (starts[token + 1] - starts[token] < text.size() + 2) continue;
    if (Value(document_, token).Is(text)) return true;
  }
  return false;
}

std::optional<int64_t> Value::Int() const {
  const std::string_view raw = Raw();
  const char* const end = raw.data() + raw.size();
  int64_t whole = 0;
  if (const auto read = std::from_chars(raw.data(), raw.data() + raw.size(), whole);
      read.ec == std::errc() && read.ptr == end) {
    return whole;
  }
  constexpr double kLargestExact = 9007199254740992.0;
  double real = 0;
  if (absl::from_chars(raw.data(), raw.data() + raw.size(), real).ec != std::errc() ||
      std::trunc(real) != real || std::abs(real) > kLargestExact) {
    return std::nullopt;
  }
  return static_cast<int64_t>(real);
}

Value Value::Only(std::string_view key) const {
  Value found;
  for (const Value member : Members()) {
    if (!member.Key().Spells(key)) continue;
    if (found) return {};
    found = member;
  }
  return found;
}

size_t Value::Size() const {
  size_t size = 0;
  for ([[maybe_unused]] const Value item : Items()) ++size;
  return size;
}

}  // namespace secateur::json
