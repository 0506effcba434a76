#include "common/ledger/answer.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "common/base/status.h"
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

}  // namespace

std::string GroupOf(const v1::LedgerKey& key, GroupBy group_by) {
  switch (group_by) {
    case GroupBy::kModel:
      return key.model();
    case GroupBy::kEndpoint:
      return key.endpoint();
    case GroupBy::kClient:
      return key.client();
    case GroupBy::kBilling:
      return key.subscription() ? "subscription" : "per-token";
    case GroupBy::kList:
      return key.list();
    case GroupBy::kRevision:
      return key.list().empty() ? "" : fmt::format("{}@{}", key.list(), key.revision());
    default:
      return "";
  }
}

void AnswerBuilder::Add(int64_t time, const std::string& group, const v1::Counts& counts) {
  if (cell_count_ > kMaxBuckets) return;
  std::map<size_t, v1::Counts>& cells = CellsOf(group);
  const size_t before = cells.size();
  // Rows mostly come in the order of their times.
  ledger::Add(counts, cells.try_emplace(cells.end(), BucketOf(time))->second);
  cell_count_ += cells.size() - before;
}

void AnswerBuilder::Subtract(int64_t time, const std::string& group, const v1::Counts& counts) {
  if (cell_count_ > kMaxBuckets) return;
  std::map<size_t, v1::Counts>& cells = CellsOf(group);
  const auto cell = cells.find(BucketOf(time));
  if (cell == cells.end()) return;
  ledger::Subtract(counts, cell->second);
  if (cell->second.ByteSizeLong() > 0) return;
  cells.erase(cell);
  --cell_count_;
}

size_t AnswerBuilder::BucketOf(int64_t time) const {
  // A host whose clock runs ahead has rows after the last edge; they go in the last bucket.
  const auto inner_edges = std::span(plan_.edges).subspan(1, plan_.edges.size() - 2);
  return std::ranges::upper_bound(inner_edges, time) - inner_edges.begin();
}

std::map<size_t, v1::Counts>& AnswerBuilder::CellsOf(const std::string& group) {
  static const std::string kNone(kNoGroup);
  return cells_[plan_.group_by != GroupBy::kNone && !group.empty() ? group : kNone];
}

absl::StatusOr<v1::UsageAnswer> AnswerBuilder::Finish() && {
  if (cell_count_ > kMaxBuckets) {
    return Invalid("the answer would have more than {} buckets; choose a coarser resolution",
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
  answer.set_group(plan_.group);
  answer.mutable_notes()->Add(plan_.notes.begin(), plan_.notes.end());
  v1::Counts& totals = *answer.mutable_totals();

  std::vector<std::vector<v1::Counts*>> by_time(plan_.edges.size() - 1);
  const bool grouped = plan_.group_by != GroupBy::kNone;
  for (auto& [group, cells] : cells_) {
    v1::Counts sum;
    for (auto& [bucket, counts] : cells) {
      ledger::Add(counts, sum);
      if (grouped) counts.set_group(group);
      by_time[bucket].push_back(&counts);
    }
    ledger::Add(sum, totals);
    sum.set_group(group);
    if (grouped) *answer.add_groups() = std::move(sum);
  }
  std::sort(answer.mutable_groups()->pointer_begin(), answer.mutable_groups()->pointer_end(),
            SpendsMore);

  for (size_t bucket = 0; bucket < by_time.size(); ++bucket) {
    const std::string start = format(plan_.edges[bucket]);
    if (!grouped && by_time[bucket].empty()) answer.add_buckets()->set_start(start);
    std::ranges::sort(by_time[bucket], SpendsMore);
    for (v1::Counts* counts : by_time[bucket]) {
      counts->set_start(start);
      *answer.add_buckets() = std::move(*counts);
    }
  }
  return answer;
}

}  // namespace secateur::ledger
