#include "demo/standin/cache.h"

#include <algorithm>

namespace secateur::standin {
namespace {

// Claude looks this far back from each breakpoint for a cached prefix.
constexpr size_t kLookBackBlocks = 20;
// OpenAI rounds a cache hit down to a multiple of this.
constexpr int64_t kOpenAiHitStep = 128;

// As the vendors document them. Google gives none, so five minutes for Gemini is an assumption.
absl::Duration Lifetime(CacheKind cache, Breakpoint breakpoint) {
  const bool is_long = breakpoint == Breakpoint::kLong;
  if (cache == CacheKind::kImplicitBreakpoint) return is_long ? absl::Hours(12) : absl::Minutes(30);
  return is_long ? absl::Hours(1) : absl::Minutes(5);
}

}  // namespace

Tokens PromptCache::Serve(const Prompt& prompt, absl::Time now) {
  DropExpired(now);
  std::vector<Prefix> prefixes;
  Prefix prefix{Hash(prompt.question.model), 0, Breakpoint::kNone};
  for (const Block& block : prompt.blocks) {
    prefix = {Mix(prefix.hash, block.hash), prefix.tokens + block.tokens, block.breakpoint};
    if (prefix.tokens >= prompt.model.least_cached) prefixes.push_back(prefix);
  }
  const int64_t step = prompt.question.dialect == Dialect::kGemini ? 1 : kOpenAiHitStep;
  Tokens tokens = prompt.model.cache == CacheKind::kAutomatic
                      ? ServeAnyPrefix(prefixes, prompt.model, step, now)
                      : ServeAtBreakpoints(prefixes, prompt.model, now);
  tokens.input = prefix.tokens - tokens.Prompt();
  return tokens;
}

Tokens PromptCache::ServeAtBreakpoints(const std::vector<Prefix>& prefixes, const Model& model,
                                       absl::Time now) {
  const size_t reach = model.cache == CacheKind::kExplicit ? kLookBackBlocks : prefixes.size();
  Tokens tokens;
  for (size_t i = 0; i < prefixes.size(); ++i) {
    if (prefixes[i].breakpoint == Breakpoint::kNone) continue;
    for (size_t back = 0; back <= i && back < reach; ++back) {
      if (!Touch(prefixes[i - back], now)) continue;
      tokens.cache_read = std::max(tokens.cache_read, prefixes[i - back].tokens);
      break;
    }
  }
  for (const Prefix& prefix : prefixes) {
    if (prefix.breakpoint == Breakpoint::kNone) continue;
    if (!Touch(prefix, now))
      entries_[prefix.hash] = {now, Lifetime(model.cache, prefix.breakpoint)};
    int64_t& tier = prefix.breakpoint == Breakpoint::kLong ? tokens.long_write : tokens.short_write;
    tier += std::max<int64_t>(0, prefix.tokens - tokens.Prompt());
  }
  return tokens;
}

Tokens PromptCache::ServeAnyPrefix(const std::vector<Prefix>& prefixes, const Model& model,
                                   int64_t step, absl::Time now) {
  Tokens tokens;
  for (const Prefix& prefix : prefixes) {
    if (Touch(prefix, now)) {
      tokens.cache_read = prefix.tokens / step * step;
    } else {
      entries_[prefix.hash] = {now, Lifetime(model.cache, Breakpoint::kShort)};
    }
  }
  return tokens;
}

bool PromptCache::Touch(const Prefix& prefix, absl::Time now) {
  const auto found = entries_.find(prefix.hash);
  if (found == entries_.end() || now - found->second.used > found->second.lifetime) return false;
  found->second.used = now;
  return true;
}

void PromptCache::DropExpired(absl::Time now) {
  if (entries_.size() <= sweep_at_) return;
  std::erase_if(entries_, [now](const auto& entry) {
    return now - entry.second.used > entry.second.lifetime;
  });
  sweep_at_ = 2 * entries_.size() + 1000;
}

}  // namespace secateur::standin
