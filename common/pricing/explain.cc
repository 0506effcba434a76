#include "common/pricing/explain.h"

#include <fmt/format.h>

#include "common/pricing/decimal.h"

namespace secateur::pricing {
namespace {

std::string Origin(const Tariff& tariff, const Term& term) {
  std::string origin = term.price_origin;
  if (!term.price) {
    const Listing& listing = *tariff.listing;
    origin =
        fmt::format("{} table, row {}", listing.table == &BundledTable() ? "bundled" : "imported",
                    listing.row->name());
  }
  if (term.multiplier_millionths) {
    origin += fmt::format(", times {} by {}", FormatScaled(*term.multiplier_millionths, 6),
                          term.multiplier_origin);
  }
  return origin;
}

void DescribeListing(const Listing& listing, v1::PriceExplanation& explanation) {
  *explanation.mutable_list_price() = *listing.row;
  explanation.set_table_date(listing.table->date());
  explanation.set_table_source(listing.table->source());
  if (!listing.family.empty()) {
    explanation.add_notes(fmt::format(
        "The table has no row for this model. It matches the family {} and takes the rates of the "
        "newest member, {}, which may be higher or lower than its own.",
        listing.family, listing.row->name()));
  }
  if (listing.uplift_millionths != kMillion) {
    explanation.add_notes(fmt::format("List rates are multiplied by {} for the region.",
                                      FormatScaled(listing.uplift_millionths, 6)));
  }
}

}  // namespace

std::string_view ProvenanceName(Provenance provenance) {
  if (provenance == Provenance::kConfigured) return "configured";
  return provenance == Provenance::kList ? "list" : "family";
}

v1::PriceExplanation Explain(Catalog& catalog, std::string_view host, std::string_view model,
                             std::string_view requested_model) {
  const Tariff& tariff = catalog.Resolve({host, model, requested_model});
  v1::PriceExplanation explanation;
  explanation.set_model(std::string(model));
  explanation.set_host(std::string(host));
  for (size_t i = 0; i < kTiers.size(); ++i) {
    v1::RateSource& source = *explanation.add_rates();
    source.set_tier(std::string(kTiers[i].name));
    // The picos that one token costs are the micros that a million do.
    Tokens one;
    one.*kTiers[i].tokens = 1;
    const std::optional<Charge> charge = PriceTokens(tariff, one, {});
    source.set_provenance(charge ? std::string(ProvenanceName(charge->provenance)) : "unpriced");
    if (!charge) continue;
    source.set_micros_per_million(static_cast<int64_t>(charge->picos));
    source.set_origin(Origin(tariff, tariff.tiers[i]));
    explanation.set_priced(true);
  }
  if (!tariff.alias_origin.empty()) {
    explanation.add_notes(fmt::format("price_as is set by {}{}.", tariff.alias_origin,
                                      tariff.listing ? "" : ", but names no model in the table"));
  }
  if (tariff.listing) DescribeListing(*tariff.listing, explanation);
  if (!explanation.priced()) {
    explanation.add_notes(
        "Requests to this model count as unpriced. Give it rates or price_as under "
        "pricing.endpoints, or run `secateur pricing import` on a newer price map.");
  }
  return explanation;
}

}  // namespace secateur::pricing
