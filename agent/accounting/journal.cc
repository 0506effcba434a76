#include "agent/accounting/journal.h"

#include <algorithm>

#include "agent/accounting/rounding.h"
#include "common/base/hash.h"
#include "common/ledger/counts.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

const ListRevision& FirstEnforced(const RequestRecord& record) {
  static const ListRevision kNone;
  const ListRevision* first = &kNone;
  for (const ListRevision& list : *record.lists) {
    if (!list.observed && (first == &kNone || list.list < first->list)) first = &list;
  }
  return *first;
}

}  // namespace

Journal::Journal(const v1::AccountState& saved) {
  if (saved.remainders_size() == std::ssize(remainders_)) {
    std::ranges::copy(saved.remainders(), remainders_.begin());
  }
}

void Journal::Save(v1::AccountState& state) const {
  state.mutable_remainders()->Assign(remainders_.begin(), remainders_.end());
}

v1::Counts& Journal::Row(const Entry& entry, v1::LedgerKey key, const std::string& list,
                         int64_t revision) {
  key.set_list(list);
  key.set_revision(revision);
  const int64_t minute = ledger::RowStart(entry.time, ledger::Grain::kMinute);
  const auto [row, added] = rows_.try_emplace(Mix(minute, Hash(key.SerializeAsString())));
  if (added) {
    row->second.set_minute(minute);
    *row->second.mutable_key() = std::move(key);
  }
  return *row->second.mutable_counts();
}

v1::Counts Journal::Round(Figure figure, bool subscription, pricing::Picos amount) {
  static constexpr void (v1::Counts::* kSetters[])(int64_t) = {
      &v1::Counts::set_cost_micros,
      &v1::Counts::set_avoided_micros,
      &v1::Counts::set_rewarm_micros,
      &v1::Counts::set_projected_micros,
      &v1::Counts::set_equivalent_cost_micros,
      &v1::Counts::set_equivalent_avoided_micros,
      &v1::Counts::set_equivalent_rewarm_micros,
      &v1::Counts::set_equivalent_projected_micros};
  const size_t index = subscription ? int{kFigures} + figure : figure;
  v1::Counts counts;
  (counts.*kSetters[index])(TakeMicros(amount, remainders_[index]));
  return counts;
}

void Journal::Share(const Entry& entry, Figure figure, pricing::Picos amount, const CutSize& cut,
                    v1::Counts& posted) {
  int64_t tokens = cut.tokens;
  for (const CutSize::Share& share : cut.shares) {
    if (amount == 0 || share.tokens == 0) continue;
    const pricing::Picos part = amount * share.tokens / tokens;
    amount -= part;
    tokens -= share.tokens;
    const v1::Counts counts = Round(figure, entry.record.subscription, part);
    ledger::Add(counts, Row(entry, entry.bill[0].key, share.list, share.revision));
    ledger::Add(counts, posted);
  }
}

v1::Counts Journal::Post(const Entry& entry) {
  const Valuation& value = entry.value;
  const bool subscription = entry.record.subscription;
  const ListRevision& list = FirstEnforced(entry.record);
  v1::Counts posted;
  const auto post = [&](const v1::LedgerKey& key, const v1::Counts& counts) {
    ledger::Add(counts, Row(entry, key, list.list, list.revision));
    ledger::Add(counts, posted);
  };
  for (const BillLine& line : entry.bill) {
    v1::Counts counts = Round(kCost, subscription, line.cost);
    if (line.key.billing_unknown())
      counts.set_unknown_billing_micros(counts.equivalent_cost_micros());
    counts.set_pruned_requests(line.counts.requests() > 0 && entry.Pruned());
    ledger::Add(line.counts, counts);
    post(line.key, counts);
  }
  // Taking an edit away rewrites the cache too, and then there is no cut to share that among.
  const bool cuts = entry.sizes && entry.sizes->applied.tokens > 0;
  if (!cuts && value.rewarm > 0)
    post(entry.bill[0].key, Round(kRewarm, subscription, value.rewarm));
  if (entry.sizes) {
    Share(entry, kAvoided, value.avoided, entry.sizes->applied, posted);
    Share(entry, kRewarm, value.rewarm, entry.sizes->applied, posted);
    Share(entry, kProjected, value.projected, entry.sizes->projected, posted);
  }
  return posted;
}

void Journal::MoveTo(v1::Report& report) {
  for (auto& [hash, row] : rows_) {
    ledger::ClearDerived(*row.mutable_counts());
    *report.add_rows() = std::move(row);
  }
  rows_.clear();
}

}  // namespace secateur::agent
