#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace secateur::pricing {

// `number` times ten to the `power`, to the nearest integer. What is not zero stays at least 1 from
// it, so that a check can tell tiny from free. Nothing if the result is not within 10^15.
std::optional<int64_t> Scaled(double number, int power);

// The same for a number as typed: "3.80", "$3.80", "1e-3".
std::optional<int64_t> ParseScaled(std::string_view text, int power);

// 3800000 with a power of 6 is "3.8".
std::string FormatScaled(int64_t scaled, int power);

}  // namespace secateur::pricing
