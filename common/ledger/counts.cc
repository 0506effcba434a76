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
};
#undef COLUMN

template <int kSign>
void AddTimes(const v1::Counts& more, v1::Counts& sum) {
  // Unrolled, the calls through `kColumns` become plain additions.
#pragma GCC unroll 32
  for (const Column& column : kColumns) {
    const int64_t figure = (more.*column.get)();
    if (figure != 0) (sum.*column.set)(SaturatingAdd((sum.*column.get)(), kSign * figure));
  }
  sum.set_net_micros(std::max<int64_t>(sum.avoided_micros(), 0) -
                     std::max<int64_t>(sum.rewarm_micros(), 0));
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
}

}  // namespace secateur::ledger
