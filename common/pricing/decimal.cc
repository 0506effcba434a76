#include "common/pricing/decimal.h"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "common/base/text.h"

namespace secateur::pricing {

std::optional<int64_t> Scaled(double number, int power) {
  // A double holds every integer up to this, so no digit that was typed is lost.
  constexpr double kLargest = 1e15;
  const double scaled = number * std::pow(10.0, power);
  if (!(std::abs(scaled) < kLargest)) return std::nullopt;
  if (scaled != 0 && std::abs(scaled) < 1) return scaled < 0 ? -1 : 1;
  return std::llround(scaled);
}

std::optional<int64_t> ParseScaled(std::string_view text, int power) {
  text = Trim(text);
  if (text.starts_with('$')) text.remove_prefix(1);
  double number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return Scaled(number, power);
}

std::string FormatScaled(int64_t scaled, int power) {
  std::string text = fmt::format("{:0{}}", scaled, power + 1);
  text.insert(text.size() - power, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace secateur::pricing
