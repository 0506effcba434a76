#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "common/ledger/counts.h"
#include "common/ledger/wire.h"

namespace secateur::ledger {

// The stored columns of a v1::Counts, in a form that is quick to add up. A row uses about a fifth
// of the columns, and each operation here touches only those.
class Sums {
 public:
  // The most that Encode writes.
  static constexpr size_t kMaxBytes = kMaxColumns * wire::kMaxNumberBytes;

  Sums() = default;
  explicit Sums(const v1::Counts& counts);

  void Clear() { used_ = 0; }
  // `column` is an index into Columns().
  void Add(int column, int64_t figure) {
    const uint64_t bit = uint64_t{1} << column;
    figures_[column] = (used_ & bit) == 0 ? figure : SaturatingAdd(figures_[column], figure);
    used_ |= bit;
  }
  void Add(const Sums& more) {
    more.ForEach([this](int column, int64_t figure) { Add(column, figure); });
  }
  // Adds a serialised v1::Counts. False if it is damaged.
  [[nodiscard]] bool AddEncoded(std::string_view counts);
  // `other` may be this.
  void SetToOpposite(const Sums& other) {
    other.ForEach([this](int column, int64_t figure) { figures_[column] = Opposite(figure); });
    used_ = other.used_;
  }

  // A bit for each column that may not be zero.
  uint64_t used() const { return used_; }
  // Calls `visit(column, figure)` for each of those, in order.
  void ForEach(auto visit) const {
    for (uint64_t left = used_; left != 0; left &= left - 1) {
      const int column = std::countr_zero(left);
      visit(column, figures_[column]);
    }
  }

  // Writes a serialised v1::Counts without the nets, and returns its end.
  char* Encode(char* out) const;
  // With the nets.
  void AddTo(v1::Counts& counts) const;

 private:
  uint64_t used_ = 0;
  // Only those in `used_` mean anything.
  std::array<int64_t, kMaxColumns> figures_{};
};

}  // namespace secateur::ledger
