#include "agent/accounting/valuer.h"

#include <algorithm>

#include "agent/accounting/tool_tiers.h"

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

// How much dearer one way of billing a pass is than another; 0 if it is not, or cannot be priced.
pricing::Picos Excess(const std::optional<pricing::Charge>& dearer,
                      const std::optional<pricing::Charge>& cheaper) {
  return dearer && cheaper ? std::max<pricing::Picos>(dearer->picos - cheaper->picos, 0) : 0;
}

}  // namespace

Valuation Valuer::Value(const RequestRecord& record, const ToolSizes* sizes,
                        pricing::Catalog& catalog, v1::LastTurn& last) {
  Valuation value;
  if (!record.usage || !IsBelievable(*record.usage)) return value;
  const pricing::Usage& usage = *record.usage;
  const std::string host = pricing::HostAndPort(record.host, record.port);
  const pricing::ModelAtHost route{host, record.model, record.requested_model};
  value.metered = true;
  value.cost = catalog.Price(route, usage);
  for (const pricing::Pass& pass : usage.passes) value.billed = Plus(value.billed, pass.tokens);
  if (sizes == nullptr) return value;

  calibration_.Learn(record, sizes->sent_tokens);
  const Scale scale = calibration_.For(record.model);
  value.calibrated = scale.samples > 0;
  const std::optional<pricing::Listing>& listing = catalog.Resolve(route).listing;
  SentPrompt prompt{.tool_tokens = scale.Of(sizes->sent_tokens),
                    .removed_tokens = scale.Of(sizes->applied.tokens),
                    .min_cache_tokens = listing ? listing->row->min_cache_tokens() : 0};

  bool first = true;
  for (const pricing::Pass& pass : usage.passes) {
    if (!pass.carries_tools || pass.tokens.Prompt() == 0) continue;
    const auto among_tools = [&](int64_t extra) {
      return TiersAmongTools(pass.tokens, prompt.tool_tokens, extra);
    };
    const auto price = [&](const pricing::Tokens& tokens) {
      return value.cost ? catalog.PricePass(route, usage, pass, tokens) : std::nullopt;
    };
    prompt.billed = pass.tokens;
    // A later pass finds the cache as the first one left it, with or without the edit.
    const Unedited unedited = std::exchange(first, false)
                                  ? shadow_.Replay(record, prompt, last)
                                  : Unedited{pass.tokens, among_tools(prompt.removed_tokens)};
    const std::optional<pricing::Charge> billed = price(pass.tokens);
    const std::optional<pricing::Charge> kept =
        unedited.kept == pass.tokens ? billed : price(unedited.kept);
    value.rewarm += Excess(billed, kept);
    value.carried += Excess(billed, price(Minus(pass.tokens, among_tools(prompt.tool_tokens))));
    if (record.outcome == Outcome::kFailed) continue;

    if (prompt.removed_tokens > 0) {
      value.saved_tokens = Plus(value.saved_tokens, unedited.removed);
      value.avoided += Excess(price(Plus(unedited.kept, unedited.removed)), kept);
    }
    if (sizes->projected.tokens > 0) {
      const pricing::Tokens left =
          Minus(pass.tokens, among_tools(scale.Of(sizes->projected.tokens)));
      value.projected_tokens = Plus(value.projected_tokens, Minus(pass.tokens, left));
      value.projected += Excess(billed, price(left));
    }
  }
  return value;
}

}  // namespace secateur::agent
