#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/pricing/usage.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// One kind of billed token, and where each structure keeps it.
struct Tier {
  std::string_view name;
  // In a `pricing:` section.
  std::string_view key;
  int64_t Tokens::* tokens;
  bool (v1::Rates::*has)() const;
  int64_t (v1::Rates::*get)() const;
  void (v1::Rates::*set)(int64_t);

  std::optional<int64_t> In(const v1::Rates& rates) const {
    return (rates.*has)() ? std::optional((rates.*get)()) : std::nullopt;
  }
};

#define SECATEUR_TIER(name, key, field)                                                            \
  Tier {                                                                                           \
    name, key, &Tokens::field, &v1::Rates::has_##field, &v1::Rates::field, &v1::Rates::set_##field \
  }
inline constexpr std::array kTiers = {
    SECATEUR_TIER("input", "input_cost_per_million", input),
    SECATEUR_TIER("cache read", "cache_read_cost_per_million", cache_read),
    SECATEUR_TIER("cache write", "cache_write_cost_per_million", short_write),
    SECATEUR_TIER("long cache write", "cache_write_long_cost_per_million", long_write),
    SECATEUR_TIER("output", "output_cost_per_million", output),
};
#undef SECATEUR_TIER

// Into kTiers.
enum TierIndex : size_t { kInput, kCacheRead, kShortWrite, kLongWrite, kOutput };

}  // namespace secateur::pricing
