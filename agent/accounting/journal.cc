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

void CountRequest(const Entry& entry, v1::Counts& counts) {
  const Valuation& value = entry.value;
  const bool failed = entry.record.outcome == Outcome::kFailed;
  counts.set_requests(1);
  counts.set_errors(failed);
  counts.set_pruned_requests(entry.Pruned());
  counts.set_input_tokens(value.billed.input);
  counts.set_cache_read_tokens(value.billed.cache_read);
  counts.set_cache_write_tokens(value.billed.short_write + value.billed.long_write);
  counts.set_output_tokens(value.billed.output);
  if (failed && !value.metered) return;
  if (entry.record.subscription) {
    counts.set_subscription_requests(1);
  } else if (!value.metered) {
    counts.set_unmetered_requests(1);
  } else if (!value.cost) {
    counts.set_unpriced_requests(1);
  } else {
    counts.set_priced_requests(1);
    counts.set_configured_rate_requests(value.cost->provenance == pricing::Provenance::kConfigured);
    counts.set_family_rate_requests(value.cost->provenance == pricing::Provenance::kFamily);
  }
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

v1::Counts& Journal::Row(const Entry& entry, const std::string& list, int64_t revision) {
  const int64_t minute = ledger::RowStart(entry.time, ledger::Grain::kMinute);
  uint64_t hash = Mix(Mix(minute, revision), entry.record.subscription);
  for (const std::string* part : {&entry.record.host, &entry.model, &entry.client, &list}) {
    hash = Mix(hash, Hash(*part));
  }
  const auto [row, added] = rows_.try_emplace(hash);
  if (added) {
    row->second.set_minute(minute);
    v1::LedgerKey& key = *row->second.mutable_key();
    key.set_endpoint(entry.record.host);
    key.set_model(entry.model);
    key.set_client(entry.client);
    key.set_subscription(entry.record.subscription);
    key.set_list(list);
    key.set_revision(revision);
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
    ledger::Add(counts, Row(entry, share.list, share.revision));
    ledger::Add(counts, posted);
  }
}

v1::Counts Journal::Post(const Entry& entry) {
  const Valuation& value = entry.value;
  const bool subscription = entry.record.subscription;
  v1::Counts posted = Round(kCost, subscription, value.cost ? value.cost->picos : 0);
  CountRequest(entry, posted);
  // Taking an edit away rewrites the cache too, and then there is no cut to share that among.
  const bool cuts = entry.sizes && entry.sizes->applied.tokens > 0;
  if (!cuts && value.rewarm > 0) ledger::Add(Round(kRewarm, subscription, value.rewarm), posted);
  const ListRevision& list = FirstEnforced(entry.record);
  ledger::Add(posted, Row(entry, list.list, list.revision));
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
