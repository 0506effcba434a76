#pragma once

#include <cstdint>

#include "common/pricing/usage.h"

// Tools come first in a prompt, and a prompt is billed in this order: what was read from the
// cache, what was written for long, what was written for short, and the rest.
namespace secateur::agent {

// An estimate of tool tokens may be off by this much.
inline constexpr int64_t kEstimateErrorPercent = 25;

// Whether the cache read of `billed` reaches to the end of tools of about this size.
bool ReadCovers(const pricing::Tokens& billed, int64_t tool_tokens);

// The tiers that `extra` more tokens, spread among the `tool_tokens`, would have been billed at.
pricing::Tokens TiersAmongTools(const pricing::Tokens& billed, int64_t tool_tokens, int64_t extra);

// `billed`, had the first `read` tokens of the prompt come from the cache.
pricing::Tokens WithRead(pricing::Tokens billed, int64_t read);

// Tier by tier. No tier goes below 0.
pricing::Tokens Plus(pricing::Tokens tokens, const pricing::Tokens& more);
pricing::Tokens Minus(pricing::Tokens tokens, const pricing::Tokens& less);

}  // namespace secateur::agent
