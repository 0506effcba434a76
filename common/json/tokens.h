#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// The first pass over a JSON text: it finds where each token starts, 64 bytes at a time. A token is
// a bracket, a comma, a colon, a string, or a run of anything else but white space.
//
// No library does this for us. Their parsers reject "\ud83d" and 1e400, which providers accept, and
// copy every string while keeping no positions. The method is that of Langdale and Lemire, "Parsing
// Gigabytes of JSON per Second": each class of byte becomes a mask with a bit for each byte, and
// arithmetic on masks tells which bytes are escaped and which are inside strings.
namespace secateur::json {

struct Tokens {
  // 0 if the text is not UTF-8, or has a bad escape, a control character in a string or a string
  // that never ends.
  uint32_t count = 0;
  // Whether a printable ASCII character is written as \uXXXX.
  bool escapes_ascii = false;
};

inline constexpr size_t kSpareStarts = 16;

// Writes each token's offset to `starts`, which has room for as many numbers as `text` has bytes,
// and kSpareStarts more.
using TokenFinder = Tokens (*)(std::string_view text, uint32_t* starts);

// One for each instruction set that this processor has, fastest first. All give the same results.
std::span<const TokenFinder> TokenFinders();

}  // namespace secateur::json
