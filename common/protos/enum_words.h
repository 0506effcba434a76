#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "common/base/text.h"

namespace secateur {

// An enum value's name as it is shown: "rolled back" from REVISION_STATE_ROLLED_BACK.
inline std::string EnumWords(std::string_view name, std::string_view prefix) {
  std::string words = Lowercase(name.substr(std::min(prefix.size(), name.size())));
  std::ranges::replace(words, '_', ' ');
  return words;
}

}  // namespace secateur
