#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// One stored field of Counts. Stores build their SQL from these, so that none is left out.
struct Column {
  // As in the proto, such as "cost_micros".
  std::string_view name;
  uint32_t field;
  int64_t (v1::Counts::*get)() const;
  void (v1::Counts::*set)(int64_t);
};

// Bounds on how many there are, and on their field numbers.
inline constexpr size_t kMaxColumns = 64;
inline constexpr uint32_t kMaxColumnField = 255;

// Every number of Counts but the two nets, which are derived.
std::span<const Column> Columns();

// Stops at the ends of the range ($9 trillion in micros) where a plain sum would wrap around.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<int64_t>::max() : std::numeric_limits<int64_t>::min();
}

// The same for `-a`, since the least number has no opposite.
inline int64_t Opposite(int64_t a) {
  return a == std::numeric_limits<int64_t>::min() ? std::numeric_limits<int64_t>::max() : -a;
}

// Adds each column, and derives the nets.
void Add(const v1::Counts& more, v1::Counts& sum);
// Undoes that.
void Subtract(const v1::Counts& part, v1::Counts& sum);
// Works the nets out from the columns.
void Derive(v1::Counts& counts);
// For counts that are about to be stored or sent.
void ClearDerived(v1::Counts& counts);

// Merges the figures of two rows of one tool, and leaves the key of `sum` alone.
void Add(const v1::ToolRow& more, v1::ToolRow& sum);

}  // namespace secateur::ledger
