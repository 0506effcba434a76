#include "server/advice/evidence.h"

#include <algorithm>

namespace secateur::tools {
namespace {

// Far above any real day, and low enough that no sum over a fleet's days overflows.
int64_t Bounded(int64_t figure) { return std::clamp<int64_t>(figure, 0, 10'000'000'000); }

}  // namespace

ToolUse ToolUse::Of(const v1::ToolRow& row) {
  return {.conversations = Bounded(row.conversations()) - Bounded(row.removed_conversations()),
          .removed_conversations = Bounded(row.removed_conversations()),
          .deferred_conversations = Bounded(row.deferred_conversations()),
          .loader_conversations = Bounded(row.loader_conversations()),
          .calls = Bounded(row.calls()),
          .loads = Bounded(row.loads()),
          .unloaded_calls = Bounded(row.unloaded_calls()),
          .cost_micros = Bounded(row.cost_micros()),
          .equivalent_micros = Bounded(row.equivalent_cost_micros()),
          .avoided_micros = Bounded(row.avoided_micros()),
          .load_micros = Bounded(row.load_micros()) + Bounded(row.projected_load_micros())};
}

ToolUse& ToolUse::operator+=(const ToolUse& other) {
  conversations += other.conversations;
  removed_conversations += other.removed_conversations;
  deferred_conversations += other.deferred_conversations;
  loader_conversations += other.loader_conversations;
  calls += other.calls;
  loads += other.loads;
  unloaded_calls += other.unloaded_calls;
  cost_micros += other.cost_micros;
  equivalent_micros += other.equivalent_micros;
  avoided_micros += other.avoided_micros;
  load_micros += other.load_micros;
  return *this;
}

void ToolUse::AddSibling(const ToolUse& other) {
  const ToolUse before = *this;
  *this += other;
  for (const auto count : {&ToolUse::conversations, &ToolUse::removed_conversations,
                           &ToolUse::deferred_conversations, &ToolUse::loader_conversations}) {
    this->*count = std::max(before.*count, other.*count);
  }
}

void Evidence::Add(int64_t host, const v1::ToolRow& row) {
  first_day = std::min(first_day, row.day());
  Offer& offer = tools[row.tool()][row.client()];
  if (!offer.space && row.has_tool_namespace()) offer.space = row.tool_namespace();
  offer.bytes = std::max(offer.bytes, row.bytes());
  offer.tokens = std::max(offer.tokens, row.tokens());
  offer.catalogue_tokens = std::max(offer.catalogue_tokens, row.catalogue_tokens());
  offer.schema_tokens = std::max(offer.schema_tokens, row.schema_tokens());
  offer.by_host[host] += ToolUse::Of(row);
}

}  // namespace secateur::tools
