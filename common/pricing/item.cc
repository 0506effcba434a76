#include "common/pricing/item.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "common/pricing/names.h"

namespace secateur::pricing {
namespace {

// The prompt lengths at which some vendor's rates change.
constexpr int64_t kKnownThresholds[] = {100'000, 128'000, 200'000, 256'000, 272'000, 512'000};

}  // namespace

v1::PriceBasis BasisOf(const Tariff& tariff, const ModelAtHost& route, const Usage& usage,
                       int64_t prompt) {
  v1::PriceBasis basis;
  if (route.requested_model != route.model) {
    basis.set_requested_model(std::string(route.requested_model));
  }
  if (const size_t name = HostName(route.host).size(); name < route.host.size()) {
    int32_t port = 0;
    std::from_chars(route.host.data() + name + 1, route.host.data() + route.host.size(), port);
    basis.set_port(port);
  }
  basis.set_service_tier(usage.service_tier);
  basis.set_speed(usage.speed);
  basis.set_region(usage.region);
  const auto narrow = [&](int64_t threshold) {
    if (prompt > threshold) {
      basis.set_prompt_above(std::max(basis.prompt_above(), threshold));
    } else if (threshold > 0 && (basis.prompt_up_to() == 0 || threshold < basis.prompt_up_to())) {
      basis.set_prompt_up_to(threshold);
    }
  };
  if (tariff.listing) {
    for (const v1::RateBand& band : tariff.listing->row->bands()) narrow(band.above_tokens());
  }
  // Each threshold costs ledger rows, so only a model whose own are in doubt gets them all.
  if (!tariff.listing || !tariff.listing->family.empty() || !tariff.alias_origin.empty()) {
    for (const int64_t threshold : kKnownThresholds) narrow(threshold);
  }
  return basis;
}

Item PriceItem(const Tariff& tariff, v1::PriceBasis basis, const Tokens& tokens, int64_t searches) {
  const Usage modifiers = ModifiersOf(basis);
  const int64_t prompt = basis.prompt_above() + 1;
  Item item{.tokens = tokens,
            .searches = searches,
            .charge = PriceTokens(tariff, tokens, modifiers, prompt)};
  basis.clear_rates();
  for (const Tier& tier : kTiers) {
    // The picos that one token costs are the micros that a million do.
    Tokens one;
    one.*tier.tokens = 1;
    if (const std::optional<Charge> rate = PriceTokens(tariff, one, modifiers, prompt)) {
      (basis.mutable_rates()->*tier.set)(static_cast<int64_t>(rate->picos));
    }
  }
  basis.clear_search_micros();
  if (const std::optional<Charge> fee = PriceSearches(tariff, 1)) {
    basis.set_search_micros(static_cast<int64_t>(fee->picos / kMillion));
  }
  if (item.charge) item.charge->Add(PriceSearches(tariff, searches).value_or(Charge{}));
  basis.set_unpriced(!item.charge);
  basis.set_host_prices(tariff.host_prices);
  item.basis = std::move(basis);
  return item;
}

bool StraddlesBands(const Tariff& tariff, const v1::PriceBasis& basis) {
  return tariff.listing &&
         std::ranges::any_of(tariff.listing->row->bands(), [&](const v1::RateBand& band) {
           return band.above_tokens() > basis.prompt_above() &&
                  (basis.prompt_up_to() == 0 || band.above_tokens() < basis.prompt_up_to());
         });
}

Usage ModifiersOf(const v1::PriceBasis& basis) {
  return {.service_tier = basis.service_tier(), .speed = basis.speed(), .region = basis.region()};
}

std::string HostAndPort(std::string_view host, int port) {
  if (port == 0 || port == 443) return std::string(host);
  const bool bare_ipv6 = host.find(':') != std::string_view::npos && !host.starts_with('[');
  return bare_ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace secateur::pricing
