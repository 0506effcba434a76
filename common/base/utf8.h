#pragma once

#include <string>
#include <string_view>

namespace secateur {

// With a question mark for each byte that is not part of a UTF-8 character.
std::string CoercedToUtf8(std::string_view text);

}  // namespace secateur
