#include "cli/output/figures.h"

#include <fmt/format.h>

namespace secateur::cli {
namespace {

constexpr uint64_t kMicrosPerDollar = 1'000'000;

uint64_t Magnitude(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }
const char* Sign(int64_t value) { return value < 0 ? "-" : ""; }

}  // namespace

std::string Abbreviated(int64_t count) {
  if (Magnitude(count) < 1000) return std::to_string(count);
  uint64_t tenth = 100;
  const char* suffix = "kMB";
  for (; suffix[1] != 0 && (Magnitude(count) + tenth / 2) / tenth >= 10'000; ++suffix)
    tenth *= 1000;
  const uint64_t tenths = (Magnitude(count) + tenth / 2) / tenth;
  return fmt::format("{}{}.{}{}", Sign(count), tenths / 10, tenths % 10, *suffix);
}

std::string Dollars(int64_t micros) {
  const uint64_t magnitude = Magnitude(micros);
  if (magnitude == 0) return "$0.00";
  int decimals = 6;
  uint64_t unit = 1;
  for (; decimals > 2 && (magnitude + unit / 2) / unit >= 1000; --decimals) unit *= 10;
  const uint64_t units = (magnitude + unit / 2) / unit;
  const uint64_t per_dollar = kMicrosPerDollar / unit;
  return fmt::format("{}${}.{:0{}}", Sign(micros),
                     Thousands(static_cast<int64_t>(units / per_dollar)), units % per_dollar,
                     decimals);
}

std::string ProjectedDollars(int64_t micros) { return "~" + Dollars(micros); }

std::string ExactDollars(int64_t micros) {
  return fmt::format("{}{}.{:06}", Sign(micros), Magnitude(micros) / kMicrosPerDollar,
                     Magnitude(micros) % kMicrosPerDollar);
}

std::string RoughDuration(absl::Duration duration) {
  const int64_t seconds = absl::ToInt64Seconds(absl::AbsDuration(duration));
  if (seconds < 120) return fmt::format("{}s", seconds);
  if (seconds < 2 * 3600) return fmt::format("{}m", seconds / 60);
  if (seconds < 2 * 86400) return fmt::format("{}h", seconds / 3600);
  return fmt::format("{}d", seconds / 86400);
}

}  // namespace secateur::cli
