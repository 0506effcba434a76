#include "common/ledger/answer.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/times.h"

namespace secateur::ledger {
namespace {

bool SpendsMore(const v1::Counts* a, const v1::Counts* b) {
  const auto rank = [](const v1::Counts* c) {
    return std::tuple(c->cost_micros(), c->avoided_micros(), c->requests());
  };
  return rank(a) != rank(b) ? rank(a) > rank(b) : a->group() < b->group();
}

void Name(const std::vector<std::string>& values, v1::Counts& counts) {
  counts.set_group(Join(values, " / "));
  counts.mutable_group_values()->Assign(values.begin(), values.end());
}

}  // namespace

AnswerBuilder::GroupId AnswerBuilder::GroupFor(std::vector<std::string> values) {
  for (std::string& value : values) {
    if (value.empty()) value = kNoGroup;
  }
  const auto [entry, added] = ids_.try_emplace(values, groups_.size());
  if (added) groups_.push_back({.values = std::move(values)});
  return entry->second;
}

AnswerBuilder::GroupId AnswerBuilder::GroupOf(const v1::LedgerKey& key) {
  std::vector<std::string> values;
  values.reserve(plan_.groupings.size());
  for (const Grouping& grouping : plan_.groupings) values.push_back(ValueOf(key, grouping));
  return GroupFor(std::move(values));
}

void AnswerBuilder::Add(int64_t time, GroupId group, const v1::Counts& counts) {
  if (cell_count_ <= kMaxBuckets) ledger::Add(counts, CellAt(time, group));
}

void AnswerBuilder::Subtract(int64_t time, GroupId group, const v1::Counts& counts) {
  if (cell_count_ <= kMaxBuckets) ledger::Subtract(counts, CellAt(time, group));
}

v1::Counts& AnswerBuilder::CellAt(int64_t time, GroupId group) {
  // A host whose clock runs ahead has rows after the last edge; they go in the last bucket.
  const auto inner_edges = std::span(plan_.edges).subspan(1, plan_.edges.size() - 2);
  const size_t bucket = std::ranges::upper_bound(inner_edges, time) - inner_edges.begin();
  std::map<size_t, v1::Counts>& cells = groups_[group].cells;
  const size_t before = cells.size();
  // Rows mostly come in the order of their times.
  v1::Counts& cell = cells.try_emplace(cells.end(), bucket)->second;
  cell_count_ += cells.size() - before;
  return cell;
}

absl::StatusOr<v1::UsageAnswer> AnswerBuilder::Finish() && {
  if (cell_count_ > kMaxBuckets) {
    return Invalid(
        "the answer would have more than {} buckets; choose a coarser resolution or fewer groups",
        kMaxBuckets);
  }
  const auto format = [&](int64_t time) {
    return FormatInstant(absl::FromUnixSeconds(time), plan_.zone);
  };
  v1::UsageAnswer answer;
  answer.set_from(format(plan_.edges.front()));
  answer.set_to(format(plan_.edges.back()));
  answer.set_tz(plan_.zone.name());
  answer.set_resolution(plan_.resolution);
  answer.set_group(FormatGroupings(plan_.groupings));
  answer.mutable_notes()->Add(plan_.notes.begin(), plan_.notes.end());
  v1::Counts& totals = *answer.mutable_totals();

  const bool grouped = !plan_.groupings.empty();
  auto& periods = grouped ? *answer.mutable_periods() : *answer.mutable_buckets();
  for (const int64_t start : plan_.starts) periods.Add()->set_start(format(start));
  std::vector<std::vector<v1::Counts*>> by_time(plan_.starts.size());
  for (Group& group : groups_) {
    std::erase_if(group.cells, [](const auto& cell) { return cell.second.ByteSizeLong() == 0; });
    v1::Counts sum;
    for (auto& [bucket, counts] : group.cells) {
      v1::Counts& period = periods[static_cast<int>(bucket)];
      ledger::Add(counts, sum);
      ledger::Add(counts, period);
      if (!grouped) continue;
      counts.set_start(period.start());
      Name(group.values, counts);
      by_time[bucket].push_back(&counts);
    }
    ledger::Add(sum, totals);
    if (!grouped || group.cells.empty()) continue;
    Name(group.values, sum);
    *answer.add_groups() = std::move(sum);
  }
  std::sort(answer.mutable_groups()->pointer_begin(), answer.mutable_groups()->pointer_end(),
            SpendsMore);
  for (std::vector<v1::Counts*>& cells : by_time) {
    std::ranges::sort(cells, SpendsMore);
    for (v1::Counts* counts : cells) *answer.add_buckets() = std::move(*counts);
  }
  return answer;
}

}  // namespace secateur::ledger
