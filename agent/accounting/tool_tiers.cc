#include "agent/accounting/tool_tiers.h"

#include <algorithm>

#include "common/pricing/tiers.h"

namespace secateur::agent {
namespace {

// The tools' size is an estimate and hits are rounded down, so a read is taken to reach further.
int64_t Reach(const pricing::Tokens& billed) {
  return billed.cache_read + billed.cache_read * kEstimateErrorPercent / 100;
}

}  // namespace

bool ReadCovers(const pricing::Tokens& billed, int64_t tool_tokens) {
  return billed.cache_read > 0 && Reach(billed) >= tool_tokens;
}

pricing::Tokens TiersAmongTools(const pricing::Tokens& billed, int64_t tool_tokens, int64_t extra) {
  pricing::Tokens tiers;
  tiers.cache_read = ReadCovers(billed, tool_tokens)
                         ? extra
                         : extra * Reach(billed) / std::max<int64_t>(tool_tokens, 1);
  int64_t& missed = billed.long_write > 0    ? tiers.long_write
                    : billed.short_write > 0 ? tiers.short_write
                                             : tiers.input;
  missed = extra - tiers.cache_read;
  return tiers;
}

pricing::Tokens WithRead(pricing::Tokens billed, int64_t read) {
  for (int64_t* tier : {&billed.long_write, &billed.short_write, &billed.input}) {
    const int64_t moved = std::min(std::max<int64_t>(read - billed.cache_read, 0), *tier);
    *tier -= moved;
    billed.cache_read += moved;
  }
  return billed;
}

pricing::Tokens Plus(pricing::Tokens tokens, const pricing::Tokens& more) {
  for (const pricing::Tier& tier : pricing::kTiers) tokens.*tier.tokens += more.*tier.tokens;
  return tokens;
}

pricing::Tokens Minus(pricing::Tokens tokens, const pricing::Tokens& less) {
  for (const pricing::Tier& tier : pricing::kTiers) {
    tokens.*tier.tokens -= std::min(tokens.*tier.tokens, less.*tier.tokens);
  }
  return tokens;
}

}  // namespace secateur::agent
