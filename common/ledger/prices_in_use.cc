#include "common/ledger/prices_in_use.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/items.h"
#include "common/pricing/explain.h"

namespace secateur::ledger {
namespace {

using Rows = std::vector<const v1::LedgerRow*>;

std::string HostOf(const v1::LedgerKey& key) {
  return pricing::HostAndPort(key.endpoint(), key.basis().port());
}

// The reason and the fix for a row with something unpriced.
std::pair<std::string, std::string> Diagnose(const v1::LedgerRow& row, pricing::Catalog& catalog) {
  const v1::LedgerKey& key = row.key();
  const v1::PriceBasis& basis = key.basis();
  const std::string host = HostOf(key);
  const pricing::Tariff& tariff = catalog.Resolve({host, key.model(), basis.requested_model()});
  const pricing::Item today =
      pricing::PriceItem(tariff, basis, TokensOf(row.counts()), row.counts().web_searches());
  const std::string give =
      fmt::format("Under pricing.endpoints in {} file, give {}",
                  basis.host_prices() ? "the host's own" : "the fleet's", key.model());
  const bool has_rates = today.charge && today.basis.rates().ByteSizeLong() > 0;
  if (has_rates && today.UnpricedSearches() == 0 && !basis.host_prices()) {
    return {"It had no price at the time, and has one now.",
            key.has_basis() ? "Run `secateur usage reprice --window 30d`."
                            : "Nothing: an agent of 0.1.0 booked it, so it cannot be repriced."};
  }
  if (key.has_basis() && !basis.unpriced()) {
    return {"Its web searches have no fee. Its tokens are priced.",
            give + " a search_cost_per_thousand."};
  }
  const pricing::Usage modifiers = pricing::ModifiersOf(basis);
  if (tariff.listing && !pricing::ListsServiceTier(*tariff.listing->row, modifiers)) {
    return {fmt::format("The service tier \"{}\" has no rates.", basis.service_tier()),
            "Run `secateur pricing import` on a price map that has the tier."};
  }
  if (tariff.listing && !pricing::ListsSpeed(*tariff.listing->row, modifiers)) {
    return {fmt::format("The speed \"{}\" has no multiplier.", basis.speed()),
            "Run `secateur pricing import` on a price map that has it."};
  }
  const v1::Rates& rates = basis.host_prices() ? basis.rates() : today.basis.rates();
  if (rates.ByteSizeLong() == 0) {
    return {"No list price or configured price has this model.",
            give + " rates or a price_as, or run `secateur pricing import` on a newer price map."};
  }
  std::vector<std::string> tiers;
  std::vector<std::string> keys;
  for (const pricing::Tier& tier : pricing::kTiers) {
    if (today.tokens.*tier.tokens == 0 || tier.In(rates)) continue;
    tiers.emplace_back(tier.name);
    keys.emplace_back(tier.key);
  }
  return {fmt::format("There is no rate for {}.", Join(tiers)),
          fmt::format("{} {}.", give, Join(keys))};
}

// The server cannot resolve what a host's own file says, but the rows have the outcome.
void TakeBookedRates(const v1::Rates& booked, v1::PriceExplanation& price) {
  price.clear_notes();
  price.add_notes("A host's own file prices this model. These are the rates that it used.");
  price.set_priced(booked.ByteSizeLong() > 0);
  for (size_t i = 0; i < pricing::kTiers.size(); ++i) {
    v1::RateSource& source = *price.mutable_rates(static_cast<int>(i));
    const std::optional<int64_t> rate = pricing::kTiers[i].In(booked);
    if (!rate || (source.has_micros_per_million() && source.micros_per_million() == *rate))
      continue;
    source.set_micros_per_million(*rate);
    source.set_provenance("configured");
    source.set_origin("a host's own file");
  }
}

v1::PriceExplanation Describe(const Rows& rows, pricing::Catalog& catalog) {
  const v1::LedgerKey& usual = (*std::ranges::max_element(rows, {}, [](const v1::LedgerRow* row) {
                                 return std::pair(row->key().has_basis(), row->counts().requests());
                               }))->key();
  v1::PriceExplanation price =
      pricing::Explain(catalog, HostOf(usual), usual.model(), usual.basis().requested_model());
  if (usual.basis().host_prices()) TakeBookedRates(usual.basis().rates(), price);

  v1::Counts sum;
  std::map<std::pair<std::string, std::string>, int64_t> problems;
  for (const v1::LedgerRow* row : rows) {
    const v1::Counts& counts = row->counts();
    Add(counts, sum);
    const int64_t unpriced = counts.unpriced_requests() + counts.unpriced_extras() +
                             (row->key().basis().unpriced() ? counts.subscription_requests() : 0);
    if (unpriced > 0) problems[Diagnose(*row, catalog)] += unpriced;
    if (counts.unknown_billing_requests() > 0) {
      problems[{"Nothing told whether these logins pay per token, so they are in no spend.",
                "Under pricing.endpoints, give the endpoint `billing: metered` or `billing: "
                "subscription`, then run `secateur usage reprice --window 30d`."}] +=
          counts.unknown_billing_requests();
    }
  }
  for (const auto& [words, count] : problems) {
    v1::PriceProblem& problem = *price.add_problems();
    problem.set_reason(words.first);
    problem.set_fix(words.second);
    problem.set_count(count);
  }
  v1::PriceUse& used = *price.mutable_used();
  used.set_requests(sum.requests());
  used.set_unpriced_requests(sum.unpriced_requests());
  used.set_unpriced_extras(sum.unpriced_extras());
  used.set_cost_micros(sum.cost_micros());
  used.set_equivalent_cost_micros(sum.equivalent_cost_micros());
  return price;
}

}  // namespace

std::vector<v1::PriceExplanation> PricesInUse(std::span<const v1::LedgerRow> rows,
                                              pricing::Catalog& catalog) {
  // Hosts that price a model themselves may disagree with the rest, so they get an entry apart.
  std::map<std::tuple<std::string, std::string, bool>, Rows> by_model;
  for (const v1::LedgerRow& row : rows) {
    // A request that failed, or went to an unknown path, may name no model and has used no price.
    const bool used = row.key().has_basis() || TokensOf(row.counts()) != pricing::Tokens() ||
                      row.counts().priced_requests() + row.counts().unpriced_requests() > 0;
    const v1::LedgerKey& key = row.key();
    if (used) by_model[{key.model(), HostOf(key), key.basis().host_prices()}].push_back(&row);
  }
  std::vector<v1::PriceExplanation> prices;
  prices.reserve(by_model.size());
  for (const auto& [name, own] : by_model) prices.push_back(Describe(own, catalog));
  std::ranges::stable_sort(prices, std::greater(), [](const v1::PriceExplanation& price) {
    const v1::PriceUse& used = price.used();
    return std::tuple(used.unpriced_requests(), !price.problems().empty(), used.cost_micros(),
                      used.requests());
  });
  return prices;
}

}  // namespace secateur::ledger
