#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "common/ledger/plan.h"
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
  explicit AnswerBuilder(const UsagePlan& plan) : plan_(plan) {}

  // `values` has one for each of the plan's groupings. An empty one stands for kNoGroup.
  GroupId GroupFor(std::vector<std::string> values);
  // The same for a plan with no grouping that IsOfHosts.
  GroupId GroupOf(const v1::LedgerKey& key);

  // `time` is the start of a row, or of any row in a sum that lies within one bucket.
  void Add(int64_t time, GroupId group, const v1::Counts& counts);
  void Subtract(int64_t time, GroupId group, const v1::Counts& counts);

  // Leaves out the groups and buckets that come to nothing, and leaves the counts of hosts to the
  // caller. INVALID_ARGUMENT past kMaxBuckets.
  absl::StatusOr<v1::UsageAnswer> Finish() &&;

 private:
  struct Group {
    std::vector<std::string> values;
    // By the index of the time bucket.
    std::map<size_t, v1::Counts> cells;
  };

  v1::Counts& CellAt(int64_t time, GroupId group);

  const UsagePlan& plan_;
  std::vector<Group> groups_;
  absl::flat_hash_map<std::vector<std::string>, GroupId> ids_;
  size_t cell_count_ = 0;
};

}  // namespace secateur::ledger
