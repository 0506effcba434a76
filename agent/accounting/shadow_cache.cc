#include "agent/accounting/shadow_cache.h"

#include <algorithm>

#include "agent/accounting/tool_tiers.h"
#include "agent/cache/lifetimes.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxPrefixes = 4096;
constexpr size_t kMaxVariants = 16;
constexpr int kMaxSavedPrefixes = 64;

// With no opening to go by, a read has found the history if it covers this much of the prompt.
constexpr int64_t kAssumedSharedPercent = 90;
// A read has found history only if it is longer than the shared start by more than this.
constexpr int64_t kReadMarginPercent = 5;

constexpr int64_t Percent(int64_t tokens, int64_t percent) { return tokens * percent / 100; }

}  // namespace

struct ShadowCache::ShadowedRequest : SentPrompt {
  ShadowedRequest(const RequestRecord& record, const SentPrompt& prompt)
      : SentPrompt(prompt),
        pin_state(record.pin_state),
        asks_global_cache(record.asks_global_cache),
        prefix(Mix(Mix(Hash(record.host), Hash(record.model)), record.manifest->hash)),
        cut(record.applied ? record.applied->hash : 0),
        now(absl::ToUnixSeconds(record.start)),
        cached(billed.Prompt() - billed.input) {
    const CacheRules rules = CacheRulesOf(record.dialect, billed);
    caches = !rules.needs_markers || asks_caching || cached > 0;
    const bool lasts = record.asks_long_lifetime || billed.long_write > 0;
    lifetime = absl::ToInt64Seconds(lasts ? rules.long_lifetime : rules.short_lifetime);
    under_minimum = caches && cached == 0 && IsPushedUnderMinimum(billed.Prompt());
    if (!rules.needs_markers || under_minimum) cached = billed.Prompt();
  }

  bool IsPushedUnderMinimum(int64_t sent) const {
    return sent < min_cache_tokens && sent + removed_tokens >= min_cache_tokens;
  }

  PinState pin_state;
  bool asks_global_cache;
  uint64_t prefix;
  uint64_t cut;
  int64_t now;
  // What a next request could read of what was sent, were it not for the minimum.
  int64_t cached;
  int64_t lifetime = 0;
  bool caches = false;
  // The edit left it too short to be cached.
  bool under_minimum = false;
};

ShadowCache::ShadowCache(const v1::AccountState& saved) {
  for (const v1::SharedPrefix& prefix : saved.warm_elsewhere()) {
    prefixes_[prefix.hash()] = {
        .tokens = prefix.tokens(), .measured = true, .warm_elsewhere = true};
  }
}

void ShadowCache::Save(v1::AccountState& state) const {
  for (const auto& [hash, prefix] : prefixes_) {
    if (!prefix.warm_elsewhere || state.warm_elsewhere_size() == kMaxSavedPrefixes) continue;
    v1::SharedPrefix& saved = *state.add_warm_elsewhere();
    saved.set_hash(hash);
    saved.set_tokens(prefix.tokens);
  }
}

// Each of these two is how much of what was sent the unedited request would have read, or 0 if
// edits have no part in any miss.

int64_t ShadowCache::SharedRead(const ShadowedRequest& request, const Prefix& prefix) {
  bool warm =
      prefix.warm_elsewhere && request.cut != 0 && !ReadCovers(request.billed, request.tool_tokens);
  bool warm_as_sent = false;
  for (const Prefix::Variant& variant : prefix.variants) {
    if (variant.expiry < request.now) continue;
    warm = true;
    warm_as_sent |= variant.cut == request.cut;
  }
  if (!warm) return 0;
  const int64_t shared =
      std::max<int64_t>({prefix.tokens - request.removed_tokens, request.tool_tokens, 1});
  if (!warm_as_sent) {
    // Another host may have written it by now.
    return prefix.measured || !ReadCovers(request.billed, request.tool_tokens) ? shared : 0;
  }
  const bool too_short =
      request.billed.cache_read == 0 && request.IsPushedUnderMinimum(request.tool_tokens);
  return too_short ? std::min(shared, request.min_cache_tokens) : 0;
}

int64_t ShadowCache::HistoryRead(const ShadowedRequest& request, const Prefix& prefix,
                                 const v1::LastTurn& last) {
  if (request.pin_state == PinState::kOpening) return 0;
  if (last.prefix() == 0) {
    // The earlier turns went by unseen. Unless this one found them cached, suppose that they were.
    const bool changed = request.pin_state == PinState::kMoved ||
                         (request.pin_state == PinState::kAdopted && request.cut != 0);
    const int64_t shared = prefix.tokens > 0
                               ? prefix.tokens - request.removed_tokens
                               : Percent(request.billed.Prompt(), kAssumedSharedPercent);
    const bool found = request.billed.cache_read > shared + Percent(shared, kReadMarginPercent);
    return changed && !found ? request.cached : 0;
  }
  if (last.cut() == request.cut && !last.held_under_minimum()) return 0;
  const int64_t error =
      Percent(std::abs(request.removed_tokens - last.removed_tokens()), kEstimateErrorPercent);
  const bool compacted =
      request.billed.Prompt() + request.removed_tokens + error < last.prompt_tokens();
  if (last.prefix() != request.prefix || last.expiry() < request.now || compacted) return 0;
  return last.cached_tokens() - request.removed_tokens;
}

bool ShadowCache::IsWarmHere(const ShadowedRequest& request, const Prefix& prefix) {
  return std::ranges::any_of(prefix.variants, [&](const Prefix::Variant& variant) {
    return variant.cut == 0 && variant.expiry >= request.now;
  });
}

int64_t ShadowCache::ReadFromOthers(const ShadowedRequest& request, const Prefix& prefix) {
  if (request.cut != 0 || !ReadCovers(request.billed, request.tool_tokens) ||
      IsWarmHere(request, prefix)) {
    return 0;
  }
  // An agent that has just started cannot tell who wrote it, and one in a CI job never runs longer.
  if (request.pin_state == PinState::kOpening) {
    return prefix.warm_elsewhere || request.asks_global_cache ? request.billed.cache_read : 0;
  }
  return prefix.warm_elsewhere || (request.asks_global_cache && prefix.measured)
             ? std::min(request.billed.cache_read, prefix.tokens)
             : 0;
}

void ShadowCache::NoteWhoWarms(const ShadowedRequest& request, Prefix& prefix) {
  if (!watching_since_) watching_since_ = request.now;
  if (request.pin_state == PinState::kOpening && request.cut == 0 && !IsWarmHere(request, prefix) &&
      *watching_since_ + request.lifetime < request.now) {
    prefix.warm_elsewhere = ReadCovers(request.billed, request.tool_tokens);
  }
}

void ShadowCache::Remember(const ShadowedRequest& request, bool missed_by_edit, Prefix& prefix,
                           v1::LastTurn& last) {
  const int64_t cached = request.cached > 0 ? request.cached + request.removed_tokens : 0;
  const int64_t expiry = request.now + request.lifetime;
  last.set_prefix(request.prefix);
  last.set_cut(request.cut);
  last.set_expiry(expiry);
  last.set_prompt_tokens(request.billed.Prompt() + request.removed_tokens);
  last.set_cached_tokens(cached);
  last.set_removed_tokens(request.removed_tokens);
  last.set_held_under_minimum(request.under_minimum);
  if (cached < request.min_cache_tokens) return;

  std::erase_if(prefix.variants, [&](const Prefix::Variant& variant) {
    return variant.cut == request.cut || variant.expiry < request.now;
  });
  if (prefix.variants.size() == kMaxVariants) prefix.variants.erase(prefix.variants.begin());
  prefix.variants.push_back({request.cut, expiry});
  if (request.pin_state != PinState::kOpening || missed_by_edit) return;
  if (ReadCovers(request.billed, request.tool_tokens)) {
    prefix.tokens = request.billed.cache_read + request.removed_tokens;
    prefix.measured = true;
  } else if (!prefix.measured) {
    prefix.tokens = cached;
  }
}

Unedited ShadowCache::Replay(const RequestRecord& record, const SentPrompt& prompt,
                             v1::LastTurn& last) {
  const ShadowedRequest request(record, prompt);
  if (prefixes_.size() == kMaxPrefixes && !prefixes_.contains(request.prefix)) prefixes_.clear();
  Prefix& prefix = prefixes_[request.prefix];
  NoteWhoWarms(request, prefix);
  const int64_t read =
      request.caches ? std::max(SharedRead(request, prefix), HistoryRead(request, prefix, last))
                     : 0;
  const bool missed_by_edit = read > request.billed.cache_read;
  const int64_t read_from_others = ReadFromOthers(request, prefix);
  Remember(request, missed_by_edit, prefix, last);

  using pricing::Tokens;
  if (missed_by_edit) return {WithRead(request.billed, read), &Tokens::cache_read};
  if (request.under_minimum && request.asks_caching) {
    return {request.billed, record.asks_long_lifetime ? &Tokens::long_write : &Tokens::short_write};
  }
  return {.kept = request.billed, .read_from_others = read_from_others};
}

}  // namespace secateur::agent
