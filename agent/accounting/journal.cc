#include "agent/accounting/journal.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/ledger/counts.h"
#include "common/ledger/plan.h"
#include "common/pricing/rounding.h"

namespace secateur::agent {
namespace {

void CountGap(absl::Duration gap, v1::Counts& counts) {
  if (gap < absl::Minutes(1)) {
    counts.set_gaps_under_1m(1);
  } else if (gap < absl::Minutes(5)) {
    counts.set_gaps_1m_to_5m(1);
  } else if (gap < absl::Minutes(15)) {
    counts.set_gaps_5m_to_15m(1);
  } else if (gap < absl::Hours(1)) {
    counts.set_gaps_15m_to_1h(1);
  } else {
    counts.set_gaps_over_1h(1);
  }
}

void CountRequest(const Entry& entry, v1::Counts& counts) {
  counts.set_pruned_requests(entry.Pruned());
  counts.set_no_loader_conversations(entry.use.opens &&
                                     entry.record.not_deferred == NotDeferred::kNoLoader);
  if (entry.value.cache.gap) CountGap(*entry.value.cache.gap, counts);
}

// A ping has tokens and a cost, but is no request of any kind.
void CountAsPing(v1::Counts& counts) {
  counts.set_pings(counts.requests());
  counts.set_keep_warm_micros(counts.cost_micros());
  for (const auto clear :
       {&v1::Counts::clear_requests, &v1::Counts::clear_errors, &v1::Counts::clear_priced_requests,
        &v1::Counts::clear_unpriced_requests, &v1::Counts::clear_unmetered_requests,
        &v1::Counts::clear_configured_rate_requests, &v1::Counts::clear_family_rate_requests}) {
    (counts.*clear)();
  }
}

}  // namespace

Journal::Journal(const v1::AccountState& saved) {
  std::copy_n(saved.remainders().begin(), std::min<size_t>(saved.remainders_size(), kFigures),
              remainders_.begin());
}

void Journal::Save(v1::AccountState& state) const {
  state.mutable_remainders()->Assign(remainders_.begin(), remainders_.end());
}

void Journal::Add(const Entry& entry, const Place& place, const v1::Counts& counts,
                  v1::Counts& posted) {
  if (counts.ByteSizeLong() == 0) return;
  v1::LedgerKey key = entry.bill[place.line].key;
  key.set_list(std::string(place.list));
  key.set_revision(place.revision);
  key.set_lever(std::string(place.lever));
  key.set_cause(std::string(place.cause));
  const int64_t minute = ledger::RowStart(entry.time, ledger::Grain::kMinute);
  const auto [row, added] = rows_.try_emplace(Mix(minute, Hash(key.SerializeAsString())));
  if (added) {
    row->second.set_minute(minute);
    *row->second.mutable_key() = std::move(key);
  }
  ledger::Add(counts, *row->second.mutable_counts());
  ledger::Add(counts, posted);
}

int64_t Journal::Micros(Figure figure, pricing::Picos amount) {
  return amount == 0 ? 0 : pricing::TakeMicros(amount, remainders_[figure]);
}

v1::Counts Journal::Round(const BillLine& line) {
  v1::Counts counts = line.counts;
  if (line.key.subscription()) {
    counts.set_equivalent_cost_micros(Micros(kEquivalentCost, line.cost));
  } else {
    counts.set_cost_micros(Micros(kCost, line.cost));
  }
  if (line.key.billing_unknown())
    counts.set_unknown_billing_micros(counts.equivalent_cost_micros());
  return counts;
}

v1::Counts Journal::Round(const Saving& saving, bool subscription) {
  const pricing::Picos overhead = saving.load + saving.added;
  v1::Counts counts;
  if (saving.projected && subscription) {
    counts.set_equivalent_projected_micros(Micros(kEquivalentProjected, saving.avoided));
    counts.set_equivalent_projected_overhead_micros(Micros(kEquivalentProjectedOverhead, overhead));
  } else if (saving.projected) {
    counts.set_projected_micros(Micros(kProjected, saving.avoided));
    counts.set_projected_overhead_micros(Micros(kProjectedOverhead, overhead));
  } else if (subscription) {
    counts.set_equivalent_avoided_micros(Micros(kEquivalentAvoided, saving.avoided));
    counts.set_equivalent_rewarm_micros(Micros(kEquivalentRewarm, saving.rewarm));
    counts.set_equivalent_overhead_micros(Micros(kEquivalentOverhead, overhead));
  } else {
    counts.set_avoided_micros(Micros(kAvoided, saving.avoided));
    counts.set_rewarm_micros(Micros(kRewarm, saving.rewarm));
    counts.set_load_micros(Micros(kOverhead, saving.load));
    counts.set_overhead_micros(counts.load_micros() + Micros(kOverhead, saving.added));
  }
  return counts;
}

v1::Counts Journal::PostSavings(const Entry& entry) {
  v1::Counts posted;
  for (const Saving& saving : entry.value.savings) {
    Add(entry, {saving.list, saving.revision, NameOf(saving.lever)},
        Round(saving, entry.record.subscription), posted);
  }
  return posted;
}

void Journal::PostDeferral(const Entry& entry, v1::Counts& posted) {
  if (!entry.Pruned() || entry.record.applied->loading == Loading::kNone) return;
  v1::Counts counts;
  counts.set_deferred_conversations(entry.use.opens);
  counts.set_loads(!entry.use.loads.empty());
  counts.set_unloaded_calls(std::ssize(entry.use.unloaded_calls));
  Add(entry, {entry.use.deferrer.list, entry.use.deferrer.revision, NameOf(ledger::Lever::kDefer)},
      counts, posted);
}

void Journal::PostMiss(const Entry& entry, v1::Counts& posted) {
  const Valuation& value = entry.value;
  if (value.cache.cause == ledger::Cause::kNewContent) return;
  v1::Counts counts;
  counts.set_missed_requests(1);
  counts.set_missed_tokens(value.cache.missed_tokens);
  if (entry.record.subscription) {
    counts.set_equivalent_waste_micros(Micros(kEquivalentWaste, value.waste));
  } else {
    counts.set_waste_micros(Micros(kWaste, value.waste));
  }
  const ListRevision& list = FirstEnforced(entry.record);
  Add(entry, {.list = list.list, .revision = list.revision, .cause = NameOf(value.cache.cause)},
      counts, posted);
}

v1::Counts Journal::Post(const Entry& entry) {
  v1::Counts posted = PostSavings(entry);
  const ListRevision& list = FirstEnforced(entry.record);
  for (size_t line = 0; line < entry.bill.size(); ++line) {
    v1::Counts counts = Round(entry.bill[line]);
    if (line == 0) CountRequest(entry, counts);
    Add(entry, {.list = list.list, .revision = list.revision, .line = line}, counts, posted);
  }
  PostDeferral(entry, posted);
  PostMiss(entry, posted);
  return posted;
}

v1::Counts Journal::PostPing(const Entry& entry) {
  const CacheLever& lever = entry.record.cache.levers.keep_warm;
  v1::Counts posted;
  for (size_t line = 0; line < entry.bill.size(); ++line) {
    v1::Counts counts = Round(entry.bill[line]);
    CountAsPing(counts);
    Add(entry, {lever.list, lever.revision, NameOf(ledger::Lever::kKeepWarm), "", line}, counts,
        posted);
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
