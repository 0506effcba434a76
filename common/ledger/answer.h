#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include <absl/status/statusor.h>

#include "common/ledger/plan.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// The group of a row that has no value for what is grouped by.
inline constexpr std::string_view kNoGroup = "(none)";

// The group of `key` under any grouping but kHost and kLabel, which only a server knows.
std::string GroupOf(const v1::LedgerKey& key, GroupBy group_by);

// Adds up what a store read for a plan.
class AnswerBuilder {
 public:
  // The most pairs of time and group in one answer.
  static constexpr size_t kMaxBuckets = 100'000;

  // `plan` must outlive the builder.
  explicit AnswerBuilder(const UsagePlan& plan) : plan_(plan) {}

  // `time` is the start of a row, or of any row in a sum that lies within one bucket. An empty
  // `group` stands for kNoGroup, and without a grouping `group` is ignored.
  void Add(int64_t time, const std::string& group, const v1::Counts& counts);

  // Takes back some of what was added to that bucket. One that it empties is left out.
  void Subtract(int64_t time, const std::string& group, const v1::Counts& counts);

  // Leaves the counts of hosts to the caller. INVALID_ARGUMENT past kMaxBuckets.
  absl::StatusOr<v1::UsageAnswer> Finish() &&;

 private:
  size_t BucketOf(int64_t time) const;
  std::map<size_t, v1::Counts>& CellsOf(const std::string& group);

  const UsagePlan& plan_;
  // By group, then by the index of the time bucket.
  std::unordered_map<std::string, std::map<size_t, v1::Counts>> cells_;
  size_t cell_count_ = 0;
};

}  // namespace secateur::ledger
