#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "common/pricing/table.h"
#include "common/pricing/tiers.h"
#include "common/pricing/usage.h"

namespace secateur::pricing {

// Millionths of a micro: one token at a rate in micros per million.
using Picos = __int128;

enum class Provenance { kConfigured, kList, kFamily };

struct Charge {
  Picos picos = 0;
  // Configured if any configured price went into it, unless a family's did too.
  Provenance provenance = Provenance::kList;

  void Add(const Charge& more);
};

// What the overrides say about one price.
struct Term {
  // It stands in for the list's, whatever the prompt's length, the service tier or the region.
  std::optional<int64_t> price;
  std::optional<int64_t> multiplier_millionths;
  // The entries behind those two, in words.
  std::string price_origin;
  std::string multiplier_origin;
};

// All that decides what one model costs on one endpoint.
struct Tariff {
  std::optional<Listing> listing;
  // The entry whose `price_as` chose the listing, in words; or empty.
  std::string alias_origin;
  // The region that the host's name implies; or empty.
  std::string region;
  std::array<Term, kTiers.size()> tiers;
  Term search;
  // An entry of the host's own file gives a price or an alias.
  bool host_prices = false;
};

// What `tokens` cost under the modifiers of `usage`, whose own passes play no part. Nothing if a
// tier that is used has no rate.
std::optional<Charge> PriceTokens(const Tariff& tariff, const Tokens& tokens, const Usage& usage);

// The same for the tokens of several requests, each with a prompt of about `prompt` tokens.
std::optional<Charge> PriceTokens(const Tariff& tariff, const Tokens& tokens, const Usage& usage,
                                  int64_t prompt);

// Whether the list has rates for the service tier, and a factor for the speed, of `usage`.
bool ListsServiceTier(const v1::ModelPrice& row, const Usage& usage);
bool ListsSpeed(const v1::ModelPrice& row, const Usage& usage);

std::optional<Charge> PriceSearches(const Tariff& tariff, int64_t searches);

}  // namespace secateur::pricing
