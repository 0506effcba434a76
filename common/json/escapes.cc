#include "common/json/escapes.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

namespace secateur::json {
namespace {

constexpr std::string_view kLetters = "\"\\/bfnrt";
constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";

// The code unit of the \uXXXX that `text` starts with.
std::optional<uint32_t> CodeUnit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  uint32_t unit = 0;
  const char* const end = text.data() + 6;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

void AppendUtf8(uint32_t code, std::string& out) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
}

}  // namespace

Escape ReadEscape(std::string_view text) {
  if (const std::optional<uint32_t> unit = CodeUnit(text)) {
    return *unit >= ' ' && *unit <= '~' ? Escape::kOfPrintableAscii : Escape::kValid;
  }
  const bool is_letter = text.size() > 1 && std::ranges::count(kLetters, text[1]) > 0;
  return is_letter ? Escape::kValid : Escape::kInvalid;
}

std::string Unescape(std::string_view inside) {
  std::string out;
  out.reserve(inside.size());
  for (size_t at = inside.find('\\'); at < inside.size(); at = inside.find('\\')) {
    out += inside.substr(0, at);
    inside.remove_prefix(at);
    std::optional<uint32_t> code = CodeUnit(inside);
    if (!code) {
      const size_t letter = kLetters.find_first_of(inside.substr(1, 1));
      if (letter == std::string_view::npos) break;
      out += kMeanings[letter];
      inside.remove_prefix(2);
      continue;
    }
    inside.remove_prefix(6);
    const std::optional<uint32_t> low = CodeUnit(inside);
    if ((*code & 0xFC00) == 0xD800 && low && (*low & 0xFC00) == 0xDC00) {
      code = 0x10000 + ((*code & 0x3FF) << 10) + (*low & 0x3FF);
      inside.remove_prefix(6);
    }
    AppendUtf8(*code, out);
  }
  out += inside;
  return out;
}

}  // namespace secateur::json
