#include "common/json/escapes.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

namespace secateur::json {
namespace {

constexpr size_t kBlock = 128;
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

// Prompts hold a \n or \" every few dozen bytes. A branch for each would cost more than the rest
// of the validation, so blocks with no other escape are passed over without any.
template <typename Bytes>
[[gnu::always_inline]] inline size_t SkipBlocks(const char* text, size_t at, size_t size) {
  for (; at + kBlock < size; at += kBlock) {
    Bytes unusual{};
#pragma GCC unroll 8
    for (size_t i = 0; i < kBlock; i += sizeof(Bytes)) {
      Bytes here;
      Bytes next;
      std::memcpy(&here, text + at + i, sizeof here);
      std::memcpy(&next, text + at + i + 1, sizeof next);
      unusual |= (here == '\\') & ~((next == 'n') | (next == '"') | (next == '\\') | (next == 't'));
    }
    uint64_t words[sizeof(Bytes) / sizeof(uint64_t)];
    std::memcpy(words, &unusual, sizeof words);
    uint64_t any = 0;
    for (const uint64_t word : words) any |= word;
    if (any != 0) break;
  }
  return at;
}

// GCC makes scalar code of a vector that is wider than the target's.
using Bytes16 [[gnu::vector_size(16)]] = signed char;

#ifdef __x86_64__
using Bytes32 [[gnu::vector_size(32)]] = signed char;

[[gnu::target("avx2")]] size_t SkipWithAvx2(const char* text, size_t at, size_t size) {
  return SkipBlocks<Bytes32>(text, at, size);
}
#endif

size_t SkipCommonEscapes(const char* text, size_t at, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return SkipWithAvx2(text, at, size);
#endif
  return SkipBlocks<Bytes16>(text, at, size);
}

// Whether the backslash at `at` is itself escaped.
bool IsEscaped(std::string_view text, size_t at) {
  size_t run = 0;
  while (run < at && text[at - run - 1] == '\\') ++run;
  return run % 2 == 1;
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

Escapes CheckEscapes(std::string_view text) {
  Escapes verdict = Escapes::kValid;
  for (size_t block = 0; block < text.size(); block += kBlock) {
    block = SkipCommonEscapes(text.data(), block, text.size());
    const std::string_view upto = text.substr(0, block + kBlock);
    for (size_t at = upto.find('\\', block); at < upto.size(); at = upto.find('\\', at + 1)) {
      if (at + 1 == text.size()) return Escapes::kInvalid;
      if (std::ranges::count(kLetters, text[at + 1]) > 0 || IsEscaped(text, at)) continue;
      const std::optional<uint32_t> unit = CodeUnit(text.substr(at));
      if (!unit) return Escapes::kInvalid;
      if (*unit >= ' ' && *unit <= '~') verdict = Escapes::kValidWithAscii;
    }
  }
  return verdict;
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
