#include "common/ledger/answer.h"

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>
#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/times.h"

namespace secateur::ledger {
namespace {

constexpr uint32_t kNoCell = UINT32_MAX;

// A group's row of an answer, with what it is sorted by at hand.
struct Ranked {
  Ranked(v1::Counts& row, const std::string& name)
      : rank(row.cost_micros(), row.avoided_micros(), row.requests()), name(&name), row(&row) {}

  std::tuple<int64_t, int64_t, int64_t> rank;
  const std::string* name;
  v1::Counts* row;
};

// Puts the highest spend first among the last rows of `rows`, which are those of `ranked`.
void SortLast(std::vector<Ranked>& ranked, google::protobuf::RepeatedPtrField<v1::Counts>& rows) {
  std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
    return a.rank != b.rank ? a.rank > b.rank : *a.name < *b.name;
  });
  auto place = rows.pointer_end() - std::ssize(ranked);
  for (const Ranked& each : ranked) *place++ = each.row;
  ranked.clear();
}

}  // namespace

AnswerBuilder::GroupId AnswerBuilder::GroupFor(std::vector<std::string> values) {
  for (std::string& value : values) {
    if (value.empty()) value = kNoGroup;
  }
  const auto [entry, added] = ids_.try_emplace(std::move(values), ids_.size());
  if (added) last_cells_.push_back(kNoCell);
  return entry->second;
}

AnswerBuilder::GroupId AnswerBuilder::GroupOf(const v1::LedgerKey& key) {
  std::vector<std::string> values;
  values.reserve(plan_.groupings.size());
  for (const Grouping& grouping : plan_.groupings) values.push_back(ValueOf(key, grouping));
  return GroupFor(std::move(values));
}

void AnswerBuilder::Add(int64_t time, GroupId group, const Sums& sums) {
  if (cells_.size() > kMaxBuckets) return;
  if ((sums.used() & ~columns_) != 0) Widen(sums.used());
  const uint32_t bucket = BucketOf(time);
  // Rows mostly come in the order of their times.
  uint32_t& cell = last_cells_[group];
  if (cell == kNoCell || cells_[cell].bucket != bucket) {
    const auto [entry, added] = cell_indices_.try_emplace(uint64_t{group} << 32 | bucket,
                                                          static_cast<uint32_t>(cells_.size()));
    cell = entry->second;
    if (added) {
      cells_.push_back({static_cast<uint32_t>(group), bucket});
      figures_.resize(cells_.size() * width_);
    }
  }
  int64_t* const figures = figures_.data() + cell * width_;
  sums.ForEach([&](int column, int64_t figure) {
    int64_t& sum = figures[offsets_[column]];
    sum = SaturatingAdd(sum, figure);
  });
}

uint32_t AnswerBuilder::BucketOf(int64_t time) {
  if (time < plan_.edges[last_bucket_] || time >= plan_.edges[last_bucket_ + 1]) {
    // A host whose clock runs ahead has rows after the last edge; they go in the last bucket.
    const auto inner = std::span(plan_.edges).subspan(1, plan_.edges.size() - 2);
    last_bucket_ = static_cast<uint32_t>(std::ranges::upper_bound(inner, time) - inner.begin());
  }
  return last_bucket_;
}

void AnswerBuilder::Widen(uint64_t columns) {
  const size_t narrow = width_;
  for (uint64_t added = columns & ~columns_; added != 0; added &= added - 1) {
    offsets_[std::countr_zero(added)] = static_cast<uint8_t>(width_++);
  }
  columns_ |= columns;
  std::vector<int64_t> wide(cells_.size() * width_);
  for (size_t cell = 0; cell < cells_.size(); ++cell) {
    std::copy_n(figures_.data() + cell * narrow, narrow, wide.data() + cell * width_);
  }
  figures_ = std::move(wide);
}

void AnswerBuilder::ReadCell(size_t cell, Sums& sums) const {
  sums.Clear();
  for (uint64_t left = columns_; left != 0; left &= left - 1) {
    const int column = std::countr_zero(left);
    const int64_t figure = figures_[cell * width_ + offsets_[column]];
    if (figure != 0) sums.Add(column, figure);
  }
}

absl::StatusOr<v1::UsageAnswer> AnswerBuilder::Finish() && {
  if (cells_.size() > kMaxBuckets) {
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

  struct Group {
    const std::vector<std::string>* values = nullptr;
    std::string name;
    v1::Counts* sum = nullptr;

    v1::Counts& Name(v1::Counts& row) const {
      row.set_group(name);
      row.mutable_group_values()->Assign(values->begin(), values->end());
      return row;
    }
  };
  std::vector<Group> groups(ids_.size());
  for (const auto& [values, id] : ids_) groups[id] = {&values, Join(values, " / ")};
  std::vector<std::vector<uint32_t>> by_time(plan_.starts.size());
  for (uint32_t cell = 0; cell < cells_.size(); ++cell)
    by_time[cells_[cell].bucket].push_back(cell);

  const bool grouped = !plan_.groupings.empty();
  std::vector<Ranked> ranked;
  Sums sums;
  for (size_t bucket = 0; bucket < by_time.size(); ++bucket) {
    v1::Counts& period = *(grouped ? answer.add_periods() : answer.add_buckets());
    period.set_start(format(plan_.starts[bucket]));
    Sums period_sums;
    for (const uint32_t cell : by_time[bucket]) {
      ReadCell(cell, sums);
      period_sums.Add(sums);
      if (!grouped || sums.used() == 0) continue;
      Group& group = groups[cells_[cell].group];
      if (group.sum == nullptr) group.sum = &group.Name(*answer.add_groups());
      sums.AddTo(*group.sum);
      v1::Counts& row = group.Name(*answer.add_buckets());
      row.set_start(period.start());
      sums.AddTo(row);
      ranked.emplace_back(row, group.name);
    }
    SortLast(ranked, *answer.mutable_buckets());
    period_sums.AddTo(period);
    period_sums.AddTo(totals);
  }
  for (const Group& group : groups) {
    if (group.sum != nullptr) ranked.emplace_back(*group.sum, group.name);
  }
  SortLast(ranked, *answer.mutable_groups());
  return answer;
}

}  // namespace secateur::ledger
