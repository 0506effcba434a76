#pragma once

#include <string>
#include <string_view>

namespace secateur {

// `text`, which is UTF-8, as a JSON string with its quotes. TOML and YAML read it alike.
std::string QuoteJson(std::string_view text);

}  // namespace secateur
