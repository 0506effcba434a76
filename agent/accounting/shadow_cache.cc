#include "agent/accounting/shadow_cache.h"

#include <algorithm>

#include "agent/accounting/tool_tiers.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxPrefixes = 4096;
constexpr size_t kMaxVariants = 16;

// What each vendor documents of its cache.
struct CacheRules {
  bool unasked;
  int64_t short_seconds;
  int64_t long_seconds;
  int64_t usual_minimum;
};

CacheRules RulesFor(const RequestRecord& record, const pricing::Tokens& billed) {
  const CacheStyle style = record.dialect != nullptr ? record.dialect->cache : CacheStyle::kMarked;
  if (style == CacheStyle::kBestEffort) return {true, 300, 300, 4096};
  if (style == CacheStyle::kMarked) return {false, 300, 3600, 1024};
  // The OpenAI models that bill writes keep them for longer.
  return {true, billed.short_write > 0 ? 1800 : 300, 12 * 3600, 1024};
}

}  // namespace

struct ShadowCache::ShadowedRequest : SentPrompt {
  ShadowedRequest(const RequestRecord& record, const SentPrompt& prompt)
      : SentPrompt(prompt),
        pin_state(record.pin_state),
        prefix(Mix(Mix(Hash(record.host), Hash(record.model)), record.manifest->hash)),
        cut(record.applied ? record.applied->hash : 0),
        now(absl::ToUnixSeconds(record.start)),
        cached(billed.Prompt() - billed.input) {
    const CacheRules rules = RulesFor(record, billed);
    caches = rules.unasked || record.asks_caching || cached > 0;
    const bool lasts = record.asks_long_lifetime || billed.long_write > 0;
    expiry = now + (lasts ? rules.long_seconds : rules.short_seconds);
    if (min_cache_tokens == 0) min_cache_tokens = rules.usual_minimum;
    held_under = caches && cached == 0 && IsPushedUnderMinimum(billed.Prompt());
    if (rules.unasked || held_under) cached = billed.Prompt();
  }

  bool IsPushedUnderMinimum(int64_t sent) const {
    return sent < min_cache_tokens && sent + removed_tokens >= min_cache_tokens;
  }

  PinState pin_state;
  uint64_t prefix;
  uint64_t cut;
  int64_t now;
  // What a next request could read of what was sent, were it not for the minimum.
  int64_t cached;
  int64_t expiry = 0;
  bool caches = false;
  bool held_under = false;
};

// Each of these two is how much of what was sent the unedited request would have read, or 0 if
// edits have no part in any miss.

int64_t ShadowCache::SharedRead(const ShadowedRequest& turn, const Prefix& prefix) {
  bool warm = false;
  bool warm_as_sent = false;
  for (const Prefix::Variant& variant : prefix.variants) {
    if (variant.expiry < turn.now) continue;
    warm = true;
    warm_as_sent |= variant.cut == turn.cut;
  }
  if (!warm) return 0;
  const int64_t shared =
      std::max<int64_t>({prefix.tokens - turn.removed_tokens, turn.tool_tokens, 1});
  if (!warm_as_sent) {
    // Another host may have written it by now.
    return prefix.measured || !ReadCovers(turn.billed, turn.tool_tokens) ? shared : 0;
  }
  const bool too_short = turn.billed.cache_read == 0 && turn.IsPushedUnderMinimum(turn.tool_tokens);
  return too_short ? std::min(shared, turn.min_cache_tokens) : 0;
}

int64_t ShadowCache::HistoryRead(const ShadowedRequest& turn, const Prefix& prefix,
                                 const v1::LastTurn& last) {
  if (turn.pin_state == PinState::kOpening) return 0;
  if (last.prefix() == 0) {
    // The earlier turns went by unseen. Unless this one found them cached, suppose that they were.
    const bool changed = turn.pin_state == PinState::kMoved ||
                         (turn.pin_state == PinState::kAdopted && turn.cut != 0);
    const int64_t shared =
        prefix.tokens > 0 ? prefix.tokens - turn.removed_tokens : turn.billed.Prompt() * 9 / 10;
    const bool found = turn.billed.cache_read > shared + shared / 20;
    return changed && !found ? turn.cached : 0;
  }
  if (last.cut() == turn.cut && !last.held_under_minimum()) return 0;
  const int64_t doubt = std::abs(turn.removed_tokens - last.removed_tokens()) / 4;
  const bool compacted = turn.billed.Prompt() + turn.removed_tokens + doubt < last.prompt_tokens();
  if (last.prefix() != turn.prefix || last.expiry() < turn.now || compacted) return 0;
  return last.cached_tokens() - turn.removed_tokens;
}

void ShadowCache::Remember(const ShadowedRequest& turn, bool disturbed, Prefix& prefix,
                           v1::LastTurn& last) {
  const int64_t cached = turn.cached > 0 ? turn.cached + turn.removed_tokens : 0;
  last.set_prefix(turn.prefix);
  last.set_cut(turn.cut);
  last.set_expiry(turn.expiry);
  last.set_prompt_tokens(turn.billed.Prompt() + turn.removed_tokens);
  last.set_cached_tokens(cached);
  last.set_removed_tokens(turn.removed_tokens);
  last.set_held_under_minimum(turn.held_under);
  if (cached < turn.min_cache_tokens) return;

  std::erase_if(prefix.variants, [&](const Prefix::Variant& variant) {
    return variant.cut == turn.cut || variant.expiry < turn.now;
  });
  if (prefix.variants.size() == kMaxVariants) prefix.variants.erase(prefix.variants.begin());
  prefix.variants.push_back({turn.cut, turn.expiry});
  if (turn.pin_state != PinState::kOpening || disturbed) return;
  if (ReadCovers(turn.billed, turn.tool_tokens)) {
    prefix.tokens = turn.billed.cache_read + turn.removed_tokens;
    prefix.measured = true;
  } else if (!prefix.measured) {
    prefix.tokens = cached;
  }
}

Unedited ShadowCache::Replay(const RequestRecord& record, const SentPrompt& prompt,
                             v1::LastTurn& last) {
  const ShadowedRequest turn(record, prompt);
  if (prefixes_.size() == kMaxPrefixes && !prefixes_.contains(turn.prefix)) prefixes_.clear();
  Prefix& prefix = prefixes_[turn.prefix];
  const int64_t read =
      turn.caches ? std::max(SharedRead(turn, prefix), HistoryRead(turn, prefix, last)) : 0;
  const bool disturbed = read > turn.billed.cache_read;
  Remember(turn, disturbed, prefix, last);

  if (disturbed) return {WithRead(turn.billed, read), {.cache_read = turn.removed_tokens}};
  if (turn.held_under && record.asks_caching) {
    pricing::Tokens written;
    (record.asks_long_lifetime ? written.long_write : written.short_write) = turn.removed_tokens;
    return {turn.billed, written};
  }
  return {turn.billed, TiersAmongTools(turn.billed, turn.tool_tokens, turn.removed_tokens)};
}

}  // namespace secateur::agent
