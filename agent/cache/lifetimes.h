#pragma once

#include <cstdint>

#include <absl/time/time.h>

#include "agent/dialect/dialect.h"
#include "common/pricing/usage.h"

namespace secateur::agent {

// How long Claude's cache keeps an entry after the start of the last request that used it: by
// default, and if the marker asks for the long lifetime.
inline constexpr absl::Duration kShortLifetime = absl::Minutes(5);
inline constexpr absl::Duration kLongLifetime = absl::Hours(1);

// The shortest prefix that a model caches, where the price table does not say.
inline constexpr int64_t kUsualMinimumTokens = 1024;

// What an API's vendor documents of its cache.
struct CacheRules {
  // It caches only what is marked.
  bool needs_markers = false;
  absl::Duration short_lifetime = kShortLifetime;
  absl::Duration long_lifetime = kLongLifetime;
  int64_t usual_minimum_tokens = kUsualMinimumTokens;
};

// `billed` tells the OpenAI models that bill writes, and keep them for longer, from the others.
inline CacheRules CacheRulesOf(const Dialect* dialect, const pricing::Tokens& billed) {
  switch (dialect != nullptr ? dialect->cache : CacheStyle::kMarked) {
    case CacheStyle::kBestEffort:
      return {.long_lifetime = kShortLifetime, .usual_minimum_tokens = 4096};
    case CacheStyle::kAutomatic:
      return {.short_lifetime = billed.short_write > 0 ? absl::Minutes(30) : kShortLifetime,
              .long_lifetime = absl::Hours(12)};
    case CacheStyle::kMarked:
      break;
  }
  return {.needs_markers = true};
}

}  // namespace secateur::agent
