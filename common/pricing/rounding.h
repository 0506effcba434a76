#pragma once

#include <algorithm>
#include <cstdint>

#include "common/pricing/tariff.h"

namespace secateur::pricing {

// The whole micros to book for `amount`, which is not negative. The fraction that is over or under
// stays in `remainder` for the next amount, so any run of them is within half a micro of its sum.
inline int64_t TakeMicros(Picos amount, int64_t& remainder) {
  const Picos owed = amount + remainder;
  const Picos micros = (owed + kMillion / 2) / kMillion;
  remainder = static_cast<int64_t>(owed - micros * kMillion);
  return static_cast<int64_t>(std::min<Picos>(micros, INT64_MAX));
}

}  // namespace secateur::pricing
