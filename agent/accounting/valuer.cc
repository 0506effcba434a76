#include "agent/accounting/valuer.h"

#include <optional>
#include <utility>

#include "agent/accounting/cache_savings.h"
#include "agent/accounting/pass_pricer.h"
#include "agent/accounting/shared_read.h"
#include "agent/accounting/tool_savings.h"
#include "agent/accounting/tool_tiers.h"
#include "agent/cache/lifetimes.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

// A thousand times the largest context window.
constexpr int64_t kMostTokens = 1'000'000'000;
constexpr size_t kMostPasses = 1000;
constexpr int64_t kMostSearches = 10'000;

bool IsBelievable(const pricing::Usage& usage) {
  for (const pricing::Pass& pass : usage.passes) {
    for (const pricing::Tier& tier : pricing::kTiers) {
      if (pass.tokens.*tier.tokens < 0 || pass.tokens.*tier.tokens > kMostTokens) return false;
    }
  }
  return usage.passes.size() <= kMostPasses && usage.web_searches >= 0 &&
         usage.web_searches <= kMostSearches;
}

int64_t MinimumTokens(const RequestRecord& record, const RequestPrices& prices) {
  const std::optional<pricing::Listing>& listing = prices.Tariff().listing;
  const int64_t listed = listing ? listing->row->min_cache_tokens() : 0;
  return listed > 0 ? listed : CacheRulesOf(record.dialect, {}).usual_minimum_tokens;
}

CacheUse CacheUseOf(const RequestRecord& record, const ToolSizes* sizes, const SentPrompt& prompt,
                    const pricing::Tokens& billed) {
  const CacheRules rules = CacheRulesOf(record.dialect, billed);
  // Long markers come first, so the history has the short lifetime if anything has.
  const bool lasts = !record.cache.lengthened && billed.short_write == 0 &&
                     (record.asks_long_lifetime || billed.long_write > 0);
  return {.notes = record.cache,
          .start = record.start,
          .billed = billed,
          .conversation = Hash(record.conversation),
          .model = Mix(Hash(record.host), Hash(record.model)),
          .tools = sizes != nullptr ? sizes->manifest->ordered_hash : 0,
          .tool_set = sizes != nullptr ? sizes->manifest->set_hash : 0,
          .edit = record.applied ? record.applied->hash : 0,
          .tool_tokens = prompt.tool_tokens,
          .needs_markers = rules.needs_markers,
          .lifetime = lasts ? rules.long_lifetime : rules.short_lifetime,
          .minimum_tokens = prompt.min_cache_tokens};
}

}  // namespace

Valuation ValueSpend(const RequestRecord& record, pricing::Catalog& catalog) {
  Valuation value;
  if (!record.usage || !IsBelievable(*record.usage)) return value;
  value.metered = true;
  value.cost = RequestPrices(catalog, record).Cost();
  for (const pricing::Pass& pass : record.usage->passes) {
    value.billed = Plus(value.billed, pass.tokens);
  }
  return value;
}

void Valuer::Save(v1::AccountState& state) const {
  calibration_.Save(state);
  shadow_.Save(state);
}

Valuation Valuer::Value(const RequestRecord& record, const ToolSizes* sizes, const ToolUse& use,
                        pricing::Catalog& catalog, v1::LastTurn& last) {
  Valuation value = ValueSpend(record, catalog);
  if (!value.metered) return value;
  const RequestPrices prices(catalog, record);
  SentPrompt prompt{.asks_caching = record.asks_caching,
                    .min_cache_tokens = MinimumTokens(record, prices)};
  std::optional<ToolSavings> tools;
  if (sizes != nullptr) {
    calibration_.Learn(record, *sizes);
    value.calibrated = calibration_.For(record.model).samples > 0;
    tools.emplace(record, *sizes, use, calibration_);
    prompt.tool_tokens = tools->tool_tokens();
    prompt.removed_tokens = tools->removed_tokens();
  }

  // A later pass finds the cache as the first one left it, with or without the agent.
  bool is_first = true;
  for (const pricing::Pass& pass : record.usage->passes) {
    if (!pass.carries_tools || pass.tokens.Prompt() == 0) continue;
    const bool first = std::exchange(is_first, false);
    const PassPricer pricer(prices, pass, value.cost.has_value());
    const pricing::Tokens& billed = pass.tokens;
    if (first && record.cache.thread != 0) {
      value.cache =
          history_.Note(value.cache_use.emplace(CacheUseOf(record, sizes, prompt, billed)));
      value.waste =
          pricer.Excess(billed, WithRead(billed, billed.cache_read + value.cache.wasted_tokens));
      ProjectBreakpoints(record.cache, billed, pricer, value);
    }
    prompt.billed = UndoCacheLevers(record.cache, first ? value.cache : CacheFinding(),
                                    record.asks_long_lifetime, billed, pricer, value);
    if (!tools) continue;
    value.carried += pricer.Excess(
        billed, Minus(billed, TiersAmongTools(billed, prompt.tool_tokens, prompt.tool_tokens)));
    const Unedited unedited =
        first ? shadow_.Replay(record, prompt, last) : Unedited{prompt.billed};
    tools->Add(prompt.billed, unedited, first, pricer, value);
    ValueSharedRead(record, *sizes, prompt, unedited.read_from_others, pricer, value);
  }
  return value;
}

}  // namespace secateur::agent
