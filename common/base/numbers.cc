#include "common/base/numbers.h"

#include <fmt/format.h>

namespace secateur {

std::string Thousands(int64_t count) {
  if (count > -1000 && count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", Thousands(count / 1000), std::abs(count % 1000));
}

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Thousands(count), noun, count == 1 ? "" : "s");
}

}  // namespace secateur
