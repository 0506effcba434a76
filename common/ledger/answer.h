#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "common/ledger/plan.h"
#include "common/ledger/sums.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// The value of a row that has none for what is grouped by.
inline constexpr std::string_view kNoGroup = "(none)";

// Adds up what a store read for a plan.
class AnswerBuilder {
 public:
  // The most pairs of time and group in one answer.
  static constexpr size_t kMaxBuckets = 100'000;

  using GroupId = size_t;

  // `plan` must outlive the builder.
  explicit AnswerBuilder(const UsagePlan& plan) : plan_(plan), cells_(plan.starts.size()) {}

  // `values` has one for each of the plan's groupings. An empty one stands for kNoGroup.
  GroupId GroupFor(std::vector<std::string> values);
  // The same for a plan with no grouping that IsOfHosts.
  GroupId GroupOf(const v1::LedgerKey& key);

  // `time` is the start of a row, or of any row in a sum that lies within one bucket.
  void Add(int64_t time, GroupId group, const Sums& sums);
  void Add(int64_t time, GroupId group, const v1::Counts& counts) {
    Add(time, group, Sums(counts));
  }

  // Leaves out the groups and buckets that come to nothing, and leaves the counts of hosts to the
  // caller. INVALID_ARGUMENT past kMaxBuckets.
  absl::StatusOr<v1::UsageAnswer> Finish() &&;

 private:
  size_t BucketOf(int64_t time);
  // Gives every cell room for these columns too.
  void Widen(uint64_t columns);
  // Without the columns that come to nothing.
  void ReadCell(size_t cell, Sums& sums) const;

  const UsagePlan& plan_;
  absl::flat_hash_map<std::vector<std::string>, GroupId> ids_;
  size_t last_bucket_ = 0;

  // A cell is one group's figures in one time bucket. For each bucket, its groups' cells.
  std::vector<absl::flat_hash_map<uint32_t, uint32_t>> cells_;
  uint32_t cell_count_ = 0;
  // `width_` figures for each cell: those of the columns that any row has used, each at its offset.
  // Large answers spend most of their time waiting for memory.
  std::vector<int64_t> figures_;
  uint64_t columns_ = 0;
  size_t width_ = 0;
  std::array<uint8_t, kMaxColumns> offsets_{};
};

}  // namespace secateur::ledger
