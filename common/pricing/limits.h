#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "secateur/v1/pricing.pb.h"

// What a price can sensibly be. Each failure is INVALID_ARGUMENT.
namespace secateur::pricing {

inline constexpr int64_t kMillion = 1'000'000;

// Free, or from $0.0005 to $5,000 for a million tokens.
absl::Status CheckRate(int64_t micros_per_million);
// Above 0, and at most 10.
absl::Status CheckMultiplier(int64_t millionths);
// At most $1 for a search.
absl::Status CheckSearchFee(int64_t micros);

// All of the above, and at most 20,000 rows and 2,000 overrides, for prices that arrive as a
// message.
absl::Status Validate(const v1::Pricing& pricing);

}  // namespace secateur::pricing
