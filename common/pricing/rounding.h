#pragma once

#include <algorithm>
#include <cstdint>

#include "common/pricing/tariff.h"

namespace secateur::agent {

// The whole micros to book for `amount`, which is not negative. The fraction that is over or under
// stays in `remainder` for the next amount, so any run of them is within half a micro of its sum.
inline int64_t TakeMicros(pricing::Picos amount, int64_t& remainder) {
  const pricing::Picos owed = amount + remainder;
  const pricing::Picos micros = (owed + pricing::kMillion / 2) / pricing::kMillion;
  remainder = static_cast<int64_t>(owed - micros * pricing::kMillion);
  return static_cast<int64_t>(std::min<pricing::Picos>(micros, INT64_MAX));
}

}  // namespace secateur::agent
