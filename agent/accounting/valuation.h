#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/cache/history.h"
#include "common/ledger/causes.h"
#include "common/pricing/tariff.h"

namespace secateur::agent {

// What one lever of one list did to one request's bill. No figure is negative.
struct Saving {
  ledger::Lever lever = ledger::Lever::kRemove;
  std::string list;
  int64_t revision = 0;
  // The list is observed, or the saving rests on something that no bill has shown yet.
  bool projected = false;

  pricing::Picos avoided = 0;
  pricing::Picos rewarm = 0;
  // Overhead: the extra turns of loads, and all else that the agent added.
  pricing::Picos load = 0;
  pricing::Picos added = 0;
};

// What one request cost and saved.
struct Valuation {
  // The answer held usage that can be believed. Without it, all else is 0.
  bool metered = false;
  pricing::Tokens billed;
  // Nothing if a rate is missing. Then there are tokens below, but no dollars.
  std::optional<pricing::Charge> cost;
  std::vector<Saving> savings;

  // Whether the estimates below rest on a sample of this model.
  bool calibrated = false;
  pricing::Tokens saved_tokens;
  pricing::Tokens projected_tokens;
  // The part of `cost` that went on the tools that were sent.
  pricing::Picos carried = 0;
  // What the edit's savings on tools come to.
  pricing::Picos not_carried = 0;
  // What loads cost in this request, cache rewrites included; and what one would cost after it.
  pricing::Picos load_cost = 0;
  pricing::Picos cost_of_a_load = 0;
  // What writing Unedited::read_from_others would have added: for the tools, and for the rest.
  pricing::Picos shared_tools = 0;
  pricing::Picos shared_prompt = 0;

  // Set if the request's use of the cache could be followed.
  std::optional<CacheUse> cache_use;
  CacheFinding cache;
  pricing::Picos waste = 0;
};

}  // namespace secateur::agent
