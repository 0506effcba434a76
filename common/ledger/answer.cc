#include "common/ledger/answer.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/times.h"

namespace secateur::ledger {
namespace {

// A group, and its row in an answer once it has figures.
struct Group {
  const std::vector<std::string>* values = nullptr;
  std::string name;
  std::unique_ptr<v1::Counts> sum;

  void Name(v1::Counts& row) const {
    row.set_group(name);
    row.mutable_group_values()->Assign(values->begin(), values->end());
  }
};

// A group's place among others: the highest spend comes first.
struct Rank {
  Rank(const v1::Counts& counts, Group& group, uint32_t cell = 0)
      : figures(counts.cost_micros(), counts.avoided_micros(), counts.requests()),
        group(&group),
        cell(cell) {}

  bool operator<(const Rank& other) const {
    return figures != other.figures ? figures > other.figures : group->name < other.group->name;
  }

  std::tuple<int64_t, int64_t, int64_t> figures;
  Group* group;
  uint32_t cell;
};

}  // namespace

AnswerBuilder::GroupId AnswerBuilder::GroupFor(std::vector<std::string> values) {
  for (std::string& value : values) {
    if (value.empty()) value = kNoGroup;
  }
  return ids_.try_emplace(std::move(values), ids_.size()).first->second;
}

AnswerBuilder::GroupId AnswerBuilder::GroupOf(const v1::LedgerKey& key) {
  std::vector<std::string> values;
  values.reserve(plan_.groupings.size());
  for (const Grouping& grouping : plan_.groupings) values.push_back(ValueOf(key, grouping));
  return GroupFor(std::move(values));
}

void AnswerBuilder::Add(int64_t time, GroupId group, const Sums& sums) {
  if (cell_count_ > kMaxBuckets) return;
  if ((sums.used() & ~columns_) != 0) Widen(sums.used());
  const auto [entry, added] =
      cells_[BucketOf(time)].try_emplace(static_cast<uint32_t>(group), cell_count_);
  if (added) figures_.resize(++cell_count_ * width_);
  int64_t* const figures = figures_.data() + entry->second * width_;
  sums.ForEach([&](int column, int64_t figure) {
    int64_t& sum = figures[offsets_[column]];
    sum = SaturatingAdd(sum, figure);
  });
}

size_t AnswerBuilder::BucketOf(int64_t time) {
  if (time < plan_.edges[last_bucket_] || time >= plan_.edges[last_bucket_ + 1]) {
    // A host whose clock runs ahead has rows after the last edge; they go in the last bucket.
    const auto inner = std::span(plan_.edges).subspan(1, plan_.edges.size() - 2);
    last_bucket_ = std::ranges::upper_bound(inner, time) - inner.begin();
  }
  return last_bucket_;
}

void AnswerBuilder::Widen(uint64_t columns) {
  const size_t narrow = width_;
  for (uint64_t added = columns & ~columns_; added != 0; added &= added - 1) {
    offsets_[std::countr_zero(added)] = static_cast<uint8_t>(width_++);
  }
  columns_ |= columns;
  std::vector<int64_t> wide(cell_count_ * width_);
  for (size_t cell = 0; cell < cell_count_; ++cell) {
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

  std::vector<Group> groups(ids_.size());
  for (const auto& [values, id] : ids_) groups[id] = {&values, Join(values, " / ")};

  const bool grouped = !plan_.groupings.empty();
  std::vector<Rank> ranks;
  Sums sums;
  v1::Counts counts;
  for (size_t bucket = 0; bucket < cells_.size(); ++bucket) {
    v1::Counts& period = *(grouped ? answer.add_periods() : answer.add_buckets());
    period.set_start(format(plan_.starts[bucket]));
    Sums period_sums;
    for (const auto& [group, cell] : cells_[bucket]) {
      ReadCell(cell, sums);
      period_sums.Add(sums);
      if (!grouped || sums.used() == 0) continue;
      counts.Clear();
      sums.AddTo(counts);
      ranks.emplace_back(counts, groups[group], cell);
    }
    period_sums.AddTo(period);
    period_sums.AddTo(totals);
    // Rows that are made in their order lie so in memory, and are much quicker to send and free.
    std::sort(ranks.begin(), ranks.end());
    for (const Rank& rank : ranks) {
      ReadCell(rank.cell, sums);
      v1::Counts& row = *answer.add_buckets();
      row.set_start(period.start());
      rank.group->Name(row);
      sums.AddTo(row);
      if (!rank.group->sum) rank.group->sum = std::make_unique<v1::Counts>();
      sums.AddTo(*rank.group->sum);
    }
    ranks.clear();
  }
  for (Group& group : groups) {
    if (group.sum) ranks.emplace_back(*group.sum, group);
  }
  std::sort(ranks.begin(), ranks.end());
  for (const Rank& rank : ranks) {
    rank.group->Name(*rank.group->sum);
    answer.mutable_groups()->AddAllocated(rank.group->sum.release());
  }
  return answer;
}

}  // namespace secateur::ledger
