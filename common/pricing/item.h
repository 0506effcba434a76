#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/pricing/tariff.h"
#include "common/pricing/usage.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// Where a request went, and to which model.
struct ModelAtHost {
  // With its port, unless that is 443.
  std::string_view host;
  // The answer's.
  std::string_view model;
  // The request's, which may name a cloud's region or be a gateway's alias; or empty.
  std::string_view requested_model;
};

// One line of a bill: tokens that were all billed at one set of rates. Items with the same model
// and basis add up, and their sum can be priced like a single one. That is how the ledger can be
// repriced although it keeps no requests.
struct Item {
  std::string model;
  v1::PriceBasis basis;
  Tokens tokens;
  int64_t searches = 0;
  // Nothing if a tier that is used has no rate. It lacks the searches if they have no fee.
  std::optional<Charge> charge;

  int64_t UnpricedSearches() const { return charge && !basis.has_search_micros() ? searches : 0; }
};

// The circumstances of a pass whose prompt had `prompt` tokens. PriceItem adds the rates.
v1::PriceBasis BasisOf(const Tariff& tariff, const ModelAtHost& route, const Usage& usage,
                       int64_t prompt);

// Prices tokens in the circumstances of `basis`, whose own rates play no part. Leaves `model`
// empty.
Item PriceItem(const Tariff& tariff, v1::PriceBasis basis, const Tokens& tokens, int64_t searches);

// Whether the rates of `tariff` change at a prompt length that prompts of `basis` lie around.
bool StraddlesBands(const Tariff& tariff, const v1::PriceBasis& basis);

// The service tier, speed and region of `basis`.
Usage ModifiersOf(const v1::PriceBasis& basis);

// As ModelAtHost::host has it. A port of 0 is 443.
std::string HostAndPort(std::string_view host, int port);

}  // namespace secateur::pricing
