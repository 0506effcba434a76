#include "common/pricing/tariff.h"

#include "common/base/text.h"

namespace secateur::pricing {
namespace {

// The table's word for a service tier. A tier that it does not know has no band, so is unpriced.
std::string_view BandName(std::string_view service_tier) {
  static constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"", ""},
      {"standard", ""},
      {"default", ""},
      {"auto", ""},
      {"unspecified", ""},
      {"on_demand", ""},
      {"traffic_type_unspecified", ""},
      {"priority", "priority"},
      {"fast", "priority"},
      {"on_demand_priority", "priority"},
      {"flex", "flex"},
      {"on_demand_flex", "flex"},
      {"batch", "batch"}};
  for (const auto& [spelling, name] : kSpellings) {
    if (EqualsIgnoringCase(spelling, service_tier)) return name;
  }
  return service_tier;
}

const v1::Rates& RatesOf(const v1::ModelPrice& row, std::string_view service_tier, int64_t above) {
  for (const v1::RateBand& band : row.bands()) {
    if (band.above_tokens() == above && band.service_tier() == service_tier) return band.rates();
  }
  return v1::Rates::default_instance();
}

// What `changed` is to `plain` for this tier or, failing that and for a prompt tier, for input.
std::optional<Picos> InProportion(std::optional<Picos> rate, const Tier& tier,
                                  const v1::Rates& changed, const v1::Rates& plain) {
  const bool by_input = !tier.In(changed) && &tier != &kTiers[kOutput];
  const Tier& measure = by_input ? kTiers[kInput] : tier;
  if (!rate || !measure.In(changed) || measure.In(plain).value_or(0) == 0) return std::nullopt;
  return *rate * *measure.In(changed) / *measure.In(plain);
}

std::optional<Picos> ListRate(const v1::ModelPrice& row, const Tier& tier,
                              std::string_view service_tier, int64_t above) {
  if (const std::optional<int64_t> rate = tier.In(RatesOf(row, service_tier, above))) return rate;
  const v1::Rates& plain = RatesOf(row, "", 0);
  if (&tier == &kTiers[kShortWrite] && !plain.has_short_write()) {
    return ListRate(row, kTiers[kInput], service_tier, above);
  }
  // Price maps leave out many combinations. Vendors stack them, so the row's own ratios fill in.
  if (!service_tier.empty()) {
    return InProportion(ListRate(row, tier, "", above), tier, RatesOf(row, service_tier, 0), plain);
  }
  return InProportion(tier.In(plain), tier, RatesOf(row, "", above), plain);
}

int64_t BandFor(const v1::ModelPrice& row, int64_t prompt) {
  int64_t above = 0;
  for (const v1::RateBand& band : row.bands()) {
    if (prompt > band.above_tokens()) above = std::max(above, band.above_tokens());
  }
  return above;
}

std::optional<int64_t> SpeedFactor(const v1::ModelPrice& row, const Usage& usage) {
  return usage.speed.empty() || usage.speed == "standard" ? kMillion
                                                          : MultiplierOf(row, usage.speed);
}

// A region is surcharged once, and only on the models for which the table shows that it is.
int64_t Surcharge(const Listing& listing, std::string_view region) {
  if (listing.uplift_millionths != kMillion) return listing.uplift_millionths;
  return MultiplierOf(*listing.row, region)
      .value_or(region == "us" ? listing.us_millionths : kMillion);
}

Picos Times(Picos amount, int64_t millionths) {
  return millionths == kMillion ? amount : amount * millionths / kMillion;
}

std::optional<Picos> ListCost(const Tariff& tariff, const Tier& tier, const Tokens& tokens,
                              const Usage& usage, int64_t prompt) {
  if (!tariff.listing) return std::nullopt;
  const v1::ModelPrice& row = *tariff.listing->row;
  const std::optional<Picos> rate =
      ListRate(row, tier, BandName(usage.service_tier), BandFor(row, prompt));
  const std::optional<int64_t> speed = SpeedFactor(row, usage);
  if (!rate || !speed) return std::nullopt;
  return Times(Times(*rate * (tokens.*tier.tokens), *speed),
               Surcharge(*tariff.listing, usage.region.empty() ? tariff.region : usage.region));
}

Charge Discounted(const Tariff& tariff, const Term& term, Picos picos) {
  Provenance provenance = Provenance::kList;
  if (term.price || term.multiplier_millionths) provenance = Provenance::kConfigured;
  if (!term.price && !tariff.listing->family.empty()) provenance = Provenance::kFamily;
  return {Times(picos, term.multiplier_millionths.value_or(kMillion)), provenance};
}

}  // namespace

void Charge::Add(const Charge& more) {
  picos += more.picos;
  if (provenance != Provenance::kFamily && more.provenance != Provenance::kList) {
    provenance = more.provenance;
  }
}

std::optional<Charge> PriceTokens(const Tariff& tariff, const Tokens& tokens, const Usage& usage) {
  return PriceTokens(tariff, tokens, usage, tokens.Prompt());
}

std::optional<Charge> PriceTokens(const Tariff& tariff, const Tokens& tokens, const Usage& usage,
                                  int64_t prompt) {
  Charge charge;
  for (size_t i = 0; i < kTiers.size(); ++i) {
    const int64_t count = tokens.*kTiers[i].tokens;
    if (count == 0) continue;
    const Term& term = tariff.tiers[i];
    const std::optional<Picos> cost = term.price
                                          ? Picos{*term.price} * count
                                          : ListCost(tariff, kTiers[i], tokens, usage, prompt);
    if (!cost) return std::nullopt;
    charge.Add(Discounted(tariff, term, *cost));
  }
  return charge;
}

bool ListsServiceTier(const v1::ModelPrice& row, const Usage& usage) {
  return RatesOf(row, BandName(usage.service_tier), 0).ByteSizeLong() > 0;
}

bool ListsSpeed(const v1::ModelPrice& row, const Usage& usage) {
  return SpeedFactor(row, usage).has_value();
}

std::optional<Charge> PriceSearches(const Tariff& tariff, int64_t searches) {
  if (searches == 0) return Charge{};
  std::optional<int64_t> fee = tariff.search.price;
  if (!fee && tariff.listing && tariff.listing->row->has_search_micros()) {
    fee = tariff.listing->row->search_micros();
  }
  if (!fee) return std::nullopt;
  return Discounted(tariff, tariff.search, Picos{*fee} * kMillion * searches);
}

}  // namespace secateur::pricing
