#include "common/ledger/counts.h"

#include <algorithm>

namespace secateur::ledger {
namespace {

#define COLUMN(name, Name) \
  {#name, v1::Counts::k##Name##FieldNumber, &v1::Counts::name, &v1::Counts::set_##name}
constexpr Column kColumns[] = {
    COLUMN(requests, Requests),
    COLUMN(errors, Errors),
    COLUMN(pruned_requests, PrunedRequests),
    COLUMN(priced_requests, PricedRequests),
    COLUMN(unpriced_requests, UnpricedRequests),
    COLUMN(unmetered_requests, UnmeteredRequests),
    COLUMN(subscription_requests, SubscriptionRequests),
    COLUMN(configured_rate_requests, ConfiguredRateRequests),
    COLUMN(family_rate_requests, FamilyRateRequests),
    COLUMN(input_tokens, InputTokens),
    COLUMN(cache_read_tokens, CacheReadTokens),
    COLUMN(cache_write_tokens, CacheWriteTokens),
    COLUMN(output_tokens, OutputTokens),
    COLUMN(cost_micros, CostMicros),
    COLUMN(avoided_micros, AvoidedMicros),
    COLUMN(rewarm_micros, RewarmMicros),
    COLUMN(projected_micros, ProjectedMicros),
    COLUMN(equivalent_cost_micros, EquivalentCostMicros),
    COLUMN(equivalent_avoided_micros, EquivalentAvoidedMicros),
    COLUMN(equivalent_rewarm_micros, EquivalentRewarmMicros),
    COLUMN(equivalent_projected_micros, EquivalentProjectedMicros),
    COLUMN(overhead_micros, OverheadMicros),
    COLUMN(load_micros, LoadMicros),
    COLUMN(pings, Pings),
    COLUMN(keep_warm_micros, KeepWarmMicros),
    COLUMN(projected_overhead_micros, ProjectedOverheadMicros),
    COLUMN(missed_requests, MissedRequests),
    COLUMN(missed_tokens, MissedTokens),
    COLUMN(waste_micros, WasteMicros),
    COLUMN(deferred_conversations, DeferredConversations),
    COLUMN(no_loader_conversations, NoLoaderConversations),
    COLUMN(loads, Loads),
    COLUMN(unloaded_calls, UnloadedCalls),
    COLUMN(gaps_under_1m, GapsUnder1M),
    COLUMN(gaps_1m_to_5m, Gaps1MTo5M),
    COLUMN(gaps_5m_to_15m, Gaps5MTo15M),
    COLUMN(gaps_15m_to_1h, Gaps15MTo1H),
    COLUMN(gaps_over_1h, GapsOver1H),
    COLUMN(equivalent_overhead_micros, EquivalentOverheadMicros),
    COLUMN(equivalent_waste_micros, EquivalentWasteMicros),
    COLUMN(equivalent_projected_overhead_micros, EquivalentProjectedOverheadMicros),
    COLUMN(long_cache_write_tokens, LongCacheWriteTokens),
    COLUMN(web_searches, WebSearches),
    COLUMN(unpriced_extras, UnpricedExtras),
    COLUMN(unknown_billing_requests, UnknownBillingRequests),
    COLUMN(unknown_billing_micros, UnknownBillingMicros),
    COLUMN(correction_micros, CorrectionMicros),
};
#undef COLUMN
static_assert(std::size(kColumns) <= kMaxColumns);
static_assert(std::ranges::max(kColumns, {}, &Column::field).field <= kMaxColumnField);

template <int kSign>
void AddTimes(const v1::Counts& more, v1::Counts& sum) {
  // Unrolled, the calls through `kColumns` become plain additions.
#pragma GCC unroll 64
  for (const Column& column : kColumns) {
    const int64_t figure = (more.*column.get)();
    if (figure != 0) (sum.*column.set)(SaturatingAdd((sum.*column.get)(), kSign * figure));
  }
  Derive(sum);
}

}  // namespace

std::span<const Column> Columns() { return kColumns; }

void Add(const v1::Counts& more, v1::Counts& sum) { AddTimes<1>(more, sum); }

void Subtract(const v1::Counts& part, v1::Counts& sum) { AddTimes<-1>(part, sum); }

void Derive(v1::Counts& counts) {
  const auto less = [](int64_t from, int64_t part) { return SaturatingAdd(from, Opposite(part)); };
  counts.set_net_micros(
      less(less(less(counts.avoided_micros(), counts.rewarm_micros()), counts.overhead_micros()),
           counts.keep_warm_micros()));
  counts.set_projected_net_micros(
      less(counts.projected_micros(), counts.projected_overhead_micros()));
}

void ClearDerived(v1::Counts& counts) {
  counts.clear_net_micros();
  counts.clear_projected_net_micros();
}

void Add(const v1::ToolRow& more, v1::ToolRow& sum) {
  sum.set_bytes(std::max(sum.bytes(), more.bytes()));
  sum.set_tokens(std::max(sum.tokens(), more.tokens()));
  sum.set_conversations(SaturatingAdd(sum.conversations(), more.conversations()));
  sum.set_removed_conversations(
      SaturatingAdd(sum.removed_conversations(), more.removed_conversations()));
  sum.set_calls(SaturatingAdd(sum.calls(), more.calls()));
  sum.set_removed_calls(SaturatingAdd(sum.removed_calls(), more.removed_calls()));
  sum.set_cost_micros(SaturatingAdd(sum.cost_micros(), more.cost_micros()));
  sum.set_equivalent_cost_micros(
      SaturatingAdd(sum.equivalent_cost_micros(), more.equivalent_cost_micros()));
  sum.set_deferred_conversations(
      SaturatingAdd(sum.deferred_conversations(), more.deferred_conversations()));
  sum.set_loader_conversations(
      SaturatingAdd(sum.loader_conversations(), more.loader_conversations()));
  sum.set_calling_conversations(
      SaturatingAdd(sum.calling_conversations(), more.calling_conversations()));
  sum.set_loads(SaturatingAdd(sum.loads(), more.loads()));
  sum.set_unloaded_calls(SaturatingAdd(sum.unloaded_calls(), more.unloaded_calls()));
  sum.set_load_micros(SaturatingAdd(sum.load_micros(), more.load_micros()));
  sum.set_projected_load_micros(
      SaturatingAdd(sum.projected_load_micros(), more.projected_load_micros()));
  sum.set_avoided_micros(SaturatingAdd(sum.avoided_micros(), more.avoided_micros()));
  sum.set_catalogue_tokens(std::max(sum.catalogue_tokens(), more.catalogue_tokens()));
  sum.set_schema_tokens(std::max(sum.schema_tokens(), more.schema_tokens()));
  sum.set_shared_tool_micros(SaturatingAdd(sum.shared_tool_micros(), more.shared_tool_micros()));
  sum.set_shared_prompt_micros(
      SaturatingAdd(sum.shared_prompt_micros(), more.shared_prompt_micros()));
  sum.set_shared_globally(std::max(sum.shared_globally(), more.shared_globally()));
}

}  // namespace secateur::ledger
