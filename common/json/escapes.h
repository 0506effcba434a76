#pragma once

#include <string>
#include <string_view>

namespace secateur::json {

enum class Escapes {
  kInvalid,
  kValid,
  // Valid, and some printable ASCII character is written as \uXXXX.
  kValidWithAscii,
};

// Judges every backslash in a JSON text.
Escapes CheckEscapes(std::string_view text);

// `inside` is what stands between the quotes of a valid string.
std::string Unescape(std::string_view inside);

}  // namespace secateur::json
