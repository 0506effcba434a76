#include "common/ledger/counts.h"

#include <algorithm>
#include <limits>

namespace secateur::ledger {
namespace {

#define COLUMN(name) {#name, &v1::Counts::name, &v1::Counts::set_##name}
constexpr Column kColumns[] = {
    COLUMN(requests),
    COLUMN(errors),
    COLUMN(pruned_requests),
    COLUMN(priced_requests),
    COLUMN(unpriced_requests),
    COLUMN(unmetered_requests),
    COLUMN(subscription_requests),
    COLUMN(configured_rate_requests),
    COLUMN(family_rate_requests),
    COLUMN(input_tokens),
    COLUMN(cache_read_tokens),
    COLUMN(cache_write_tokens),
    COLUMN(output_tokens),
    COLUMN(cost_micros),
    COLUMN(avoided_micros),
    COLUMN(rewarm_micros),
    COLUMN(projected_micros),
    COLUMN(equivalent_cost_micros),
    COLUMN(equivalent_avoided_micros),
    COLUMN(equivalent_rewarm_micros),
    COLUMN(equivalent_projected_micros),
    COLUMN(overhead_micros),
    COLUMN(load_micros),
    COLUMN(pings),
    COLUMN(keep_warm_micros),
    COLUMN(projected_overhead_micros),
    COLUMN(missed_requests),
    COLUMN(missed_tokens),
    COLUMN(waste_micros),
    COLUMN(deferred_conversations),
    COLUMN(no_loader_conversations),
    COLUMN(loads),
    COLUMN(unloaded_calls),
    COLUMN(gaps_under_1m),
    COLUMN(gaps_1m_to_5m),
    COLUMN(gaps_5m_to_15m),
    COLUMN(gaps_15m_to_1h),
    COLUMN(gaps_over_1h),
    COLUMN(equivalent_overhead_micros),
    COLUMN(equivalent_waste_micros),
    COLUMN(equivalent_projected_overhead_micros),
    COLUMN(long_cache_write_tokens),
    COLUMN(web_searches),
    COLUMN(unpriced_extras),
    COLUMN(unknown_billing_requests),
    COLUMN(unknown_billing_micros),
    COLUMN(correction_micros),
};
#undef COLUMN

template <int kSign>
void AddTimes(const v1::Counts& more, v1::Counts& sum) {
  // Unrolled, the calls through `kColumns` become plain additions.
#pragma GCC unroll 64
  for (const Column& column : kColumns) {
    const int64_t figure = (more.*column.get)();
    if (figure != 0) (sum.*column.set)(SaturatingAdd((sum.*column.get)(), kSign * figure));
  }
  const auto less = [](int64_t from, int64_t part) {
    // A correction may be negative, and the least number has no opposite.
    return SaturatingAdd(from, -std::max(part, -std::numeric_limits<int64_t>::max()));
  };
  sum.set_net_micros(
      less(less(less(sum.avoided_micros(), sum.rewarm_micros()), sum.overhead_micros()),
           sum.keep_warm_micros()));
  sum.set_projected_net_micros(less(sum.projected_micros(), sum.projected_overhead_micros()));
}

}  // namespace

std::span<const Column> Columns() { return kColumns; }

int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<int64_t>::max() : std::numeric_limits<int64_t>::min();
}

void Add(const v1::Counts& more, v1::Counts& sum) { AddTimes<1>(more, sum); }

void Subtract(const v1::Counts& part, v1::Counts& sum) { AddTimes<-1>(part, sum); }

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
}

}  // namespace secateur::ledger
