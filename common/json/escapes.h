#pragma once

#include <string>
#include <string_view>

namespace secateur::json {

enum class Escape {
  kInvalid,
  kValid,
  // Valid: a printable ASCII character, written as \uXXXX.
  kOfPrintableAscii,
};

// Judges the escape that `text` starts with.
Escape ReadEscape(std::string_view text);

// `inside` is what stands between the quotes of a valid string.
std::string Unescape(std::string_view inside);

}  // namespace secateur::json
