#include "agent/accounting/tool_savings.h"

#include <algorithm>

#include "agent/accounting/entry.h"
#include "agent/accounting/tool_tiers.h"

namespace secateur::agent {
namespace {

using ledger::Lever;
using pricing::Picos;
using pricing::Tokens;

// What an answer that only calls the loader is thought to take, a short thought included.
constexpr int64_t kAskingTokens = 100;

Tokens PromptOf(Tokens tokens) {
  tokens.output = 0;
  return tokens;
}

}  // namespace

ToolSavings::ToolSavings(const RequestRecord& record, const ToolSizes& sizes, const ToolUse& use,
                         const Calibration& calibration)
    : record_(record),
      sizes_(sizes),
      use_(use),
      calibration_(calibration),
      scale_(calibration.For(record.model)) {
  const int64_t hidden = sizes.applied.TokensOn(Premise::kHidesDeferred);
  const bool hidden_billed =
      hidden > 0 && calibration.Holds(Premise::kHidesDeferred, record) == false;
  const int64_t unused = sizes.sent_unused_tokens;
  const bool unused_free =
      unused > 0 && calibration.Holds(Premise::kBillsUnusedDefinitions, record) == false;
  tool_tokens_ =
      scale_.Of(sizes.sent_tokens + (hidden_billed ? hidden : 0) - (unused_free ? unused : 0));
  saved_tokens_ = scale_.Of(TokensWith(Credit::kSaved, sizes.applied, false));
  added_tokens_ = scale_.Of(sizes.applied.added_tokens);
}

ToolSavings::Credit ToolSavings::CreditFor(const CutSize::Share& share, bool observed) const {
  const std::optional<bool> holds = calibration_.Holds(share.premise, record_);
  if (holds == false) return Credit::kNothing;
  const bool overstates =
      record_.trust != nullptr && record_.trust->Failed(v1::ASSUMPTION_SAVING_AS_ESTIMATED);
  return holds && !observed && !overstates ? Credit::kSaved : Credit::kProjected;
}

int64_t ToolSavings::TokensWith(Credit credit, const CutSize& cut, bool observed) const {
  int64_t tokens = 0;
  for (const CutSize::Share& share : cut.shares) {
    if (CreditFor(share, observed) == credit) tokens += share.tokens;
  }
  return tokens;
}

void ToolSavings::Divide(Picos Saving::* figure, Picos amount, const CutSize& cut, bool observed,
                         Credit credit, Valuation& value) const {
  int64_t tokens = amount == 0 ? 0 : TokensWith(credit, cut, observed);
  for (const CutSize::Share& share : cut.shares) {
    if (tokens == 0 || share.tokens == 0 || CreditFor(share, observed) != credit) continue;
    Saving& saving = value.savings.emplace_back(
        Saving{share.lever, share.list, share.revision, credit == Credit::kProjected});
    saving.*figure = amount * share.tokens / tokens;
    amount -= saving.*figure;
    tokens -= share.tokens;
  }
}

Saving& ToolSavings::DeferralIn(Valuation& value) const {
  return value.savings.emplace_back(
      Saving{Lever::kDefer, use_.deferrer.list, use_.deferrer.revision});
}

void ToolSavings::AddRewarm(Picos rewarm, Valuation& value) const {
  if (rewarm == 0) return;
  if (!use_.loads.empty()) {
    DeferralIn(value).rewarm = rewarm;
    value.load_cost += rewarm;
  } else if (saved_tokens_ > 0) {
    Divide(&Saving::rewarm, rewarm, sizes_.applied, false, Credit::kSaved, value);
  } else {
    // Taking an edit away rewrites the cache too. That is charged to the lever that was used.
    const Cut* cut = record_.applied ? record_.applied.get() : record_.moved_from.get();
    const bool known = cut != nullptr && !cut->tools.empty();
    const ListRevision& list = FirstEnforced(record_);
    value.savings.push_back({.lever = known ? LeverOf(cut->tools.front().action) : Lever::kRemove,
                             .list = list.list,
                             .revision = list.revision,
                             .rewarm = rewarm});
  }
}

void ToolSavings::AddLoad(const Tokens& kept, const PassPricer& pricer, Valuation& value) const {
  Picos cost = 0;
  if (use_.is_extra_turn) {
    Tokens extra = PromptOf(kept);
    extra.output = use_.asking_tokens;
    cost = pricer.Price(extra).value_or(0);
  } else if (kept.cache_read > 0 && record_.applied->loading != Loading::kByRestoring) {
    // The definitions were written at the prompt's end, and would have been read at its start.
    int64_t loaded = 0;
    for (const size_t tool : use_.loads) loaded += sizes_.sent[tool];
    cost = pricer.Excess(kept, WithRead(kept, kept.cache_read + scale_.Of(loaded)));
  }
  DeferralIn(value).load = cost;
  value.load_cost += cost;
}

Picos ToolSavings::CostOfALoad(const Tokens& billed, const PassPricer& pricer) const {
  Tokens extra{.output = kAskingTokens};
  const bool rewrites = record_.loading == Loading::kByRestoring;
  const bool bills_writes = billed.short_write + billed.long_write > 0;
  if (!rewrites && billed.input < billed.Prompt()) {
    extra.cache_read = billed.Prompt();
  } else if (bills_writes) {
    (billed.long_write > 0 ? extra.long_write : extra.short_write) = billed.Prompt();
  } else {
    extra.input = billed.Prompt();
  }
  return pricer.Price(extra).value_or(0);
}

void ToolSavings::AddProjection(const Tokens& billed, const PassPricer& pricer,
                                Valuation& value) const {
  const auto among_tools = [&](int64_t tokens) {
    return TiersAmongTools(billed, tool_tokens_, scale_.Of(tokens));
  };
  if (const int64_t unproven = TokensWith(Credit::kProjected, sizes_.applied, false);
      unproven > 0) {
    Divide(&Saving::avoided, pricer.Excess(Plus(billed, among_tools(unproven)), billed),
           sizes_.applied, false, Credit::kProjected, value);
  }
  const CutSize& cut = sizes_.projected;
  if (cut.tokens == 0) return;
  const Tokens left = Minus(billed, among_tools(TokensWith(Credit::kProjected, cut, true)));
  value.projected_tokens = Plus(value.projected_tokens, Minus(billed, left));
  Divide(&Saving::avoided, pricer.Excess(billed, left), cut, true, Credit::kProjected, value);

  const CutSize::Share* deferrer = cut.Deferrer();
  if (deferrer == nullptr) return;
  const bool would_load =
      std::ranges::any_of(use_.first_calls, [&](size_t tool) { return cut.Defers(tool); });
  const int64_t added = std::max<int64_t>(cut.added_tokens - sizes_.applied.added_tokens, 0);
  value.savings.push_back({.lever = Lever::kDefer,
                           .list = deferrer->list,
                           .revision = deferrer->revision,
                           .projected = true,
                           .load = would_load ? value.cost_of_a_load : 0,
                           .added = pricer.Excess(Plus(left, among_tools(added)), left)});
}

void ToolSavings::Add(const Tokens& billed, const Unedited& unedited, bool first,
                      const PassPricer& pricer, Valuation& value) const {
  const auto among_tools = [&](int64_t tokens) {
    if (unedited.tool_tier == nullptr) return TiersAmongTools(billed, tool_tokens_, tokens);
    Tokens tiers;
    tiers.*unedited.tool_tier = tokens;
    return tiers;
  };
  const Tokens& kept = unedited.kept;
  AddRewarm(pricer.Excess(billed, kept), value);
  if (record_.outcome == Outcome::kFailed) return;

  if (first && !use_.first_calls.empty()) value.cost_of_a_load = CostOfALoad(billed, pricer);
  if (first && (use_.is_extra_turn || !use_.loads.empty())) AddLoad(kept, pricer, value);
  // A request that would not have been made has saved nothing.
  if (use_.is_extra_turn) return;

  const Tokens without_ours = Minus(kept, among_tools(added_tokens_ + use_.history_tokens));
  if (without_ours != kept) DeferralIn(value).added = pricer.Excess(kept, without_ours);
  if (saved_tokens_ > 0) {
    const Tokens saved = among_tools(saved_tokens_);
    const Picos avoided = pricer.Excess(Plus(without_ours, saved), without_ours);
    value.saved_tokens = Plus(value.saved_tokens, saved);
    value.not_carried += avoided;
    Divide(&Saving::avoided, avoided, sizes_.applied, false, Credit::kSaved, value);
  }
  AddProjection(billed, pricer, value);
}

}  // namespace secateur::agent
