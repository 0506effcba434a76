#include "common/ledger/reprice.h"

#include <algorithm>
#include <string>
#include <vector>

#include "common/ledger/counts.h"
#include "common/ledger/items.h"
#include "common/pricing/billing.h"
#include "common/pricing/rounding.h"

namespace secateur::ledger {
namespace {

using pricing::Picos;

constexpr std::string_view kEquivalent = "equivalent_";

int64_t Rounded(Picos dividend, Picos divisor) {
  return static_cast<int64_t>(std::min<Picos>((dividend + divisor / 2) / divisor, INT64_MAX));
}

// The columns that hold estimates in dollars, as opposed to what was billed.
const std::vector<Column>& Estimates() {
  static const std::vector<Column> kEstimates = [] {
    std::vector<Column> columns(Columns().begin(), Columns().end());
    std::erase_if(columns, [](const Column& column) {
      return !column.name.ends_with("_micros") || column.name.ends_with("cost_micros") ||
             column.name == "keep_warm_micros" || column.name == "unknown_billing_micros" ||
             column.name == "correction_micros";
    });
    return columns;
  }();
  return kEstimates;
}

bool HasEstimates(const v1::Counts& counts) {
  return std::ranges::any_of(Estimates(),
                             [&](const Column& column) { return (counts.*column.get)() != 0; });
}

// Whether each prompt rate changed as the input rate did, up to the rounding of rates.
bool ChangedInOneRatio(const v1::Rates& was, const v1::Rates& is) {
  if (was.input() == 0 || !is.has_input()) return false;
  return std::ranges::all_of(
      std::span(pricing::kTiers).first(pricing::kOutput), [&](const pricing::Tier& tier) {
        if (!tier.In(was)) return true;
        const Picos error =
            Picos{tier.In(is).value_or(0)} * was.input() - Picos{*tier.In(was)} * is.input();
        return std::max(error, -error) <= Picos{was.input() + is.input()};
      });
}

bool CostChanges(const v1::PriceBasis& was, const pricing::Item& item) {
  return (item.searches > 0 && (was.search_micros() != item.basis.search_micros() ||
                                was.has_search_micros() != item.basis.has_search_micros())) ||
         std::ranges::any_of(pricing::kTiers, [&](const pricing::Tier& tier) {
           return item.tokens.*tier.tokens > 0 &&
                  tier.In(was.rates()) != tier.In(item.basis.rates());
         });
}

// For a login that has turned out to pay per token: its equivalents were real.
void MakeReal(v1::Counts& counts) {
  for (const Column& equivalent : Columns()) {
    if (!equivalent.name.starts_with(kEquivalent)) continue;
    const auto real =
        std::ranges::find(Columns(), equivalent.name.substr(kEquivalent.size()), &Column::name);
    (counts.*real->set)((counts.*equivalent.get)());
    (counts.*equivalent.set)(0);
  }
  counts.set_priced_requests(counts.subscription_requests());
  counts.clear_subscription_requests();
}

void SettleBilling(pricing::Billing billing, v1::LedgerRow& row) {
  row.mutable_key()->clear_billing_unknown();
  row.mutable_key()->set_subscription(billing == pricing::Billing::kFlatFee);
  row.mutable_counts()->clear_unknown_billing_requests();
  row.mutable_counts()->clear_unknown_billing_micros();
  if (billing == pricing::Billing::kPerToken) MakeReal(*row.mutable_counts());
}

Picos ExactCost(const v1::PriceBasis& basis, const pricing::Item& item) {
  if (basis.unpriced()) return 0;
  Picos cost = Picos{basis.search_micros()} * pricing::kMillion * item.searches;
  for (const pricing::Tier& tier : pricing::kTiers) {
    cost += Picos{tier.In(basis.rates()).value_or(0)} * (item.tokens.*tier.tokens);
  }
  return cost;
}

int64_t NewCost(const v1::PriceBasis& was, const v1::Counts& booked, const pricing::Item& item,
                int64_t& remainder) {
  // What is free keeps no micro of a neighbour's.
  if (item.charge->picos == 0) return 0;
  const Picos before = Picos{booked.cost_micros() + booked.equivalent_cost_micros()};
  const Picos after = before * pricing::kMillion + item.charge->picos - ExactCost(was, item);
  return pricing::TakeMicros(std::max<Picos>(after, 0), remainder);
}

void SetCost(const v1::LedgerKey& key, const pricing::Item& item, int64_t cost,
             v1::Counts& counts) {
  counts.set_unpriced_extras(item.UnpricedSearches());
  if (key.subscription()) {
    counts.set_equivalent_cost_micros(cost);
    if (key.billing_unknown()) counts.set_unknown_billing_micros(cost);
    return;
  }
  counts.set_cost_micros(cost);
  if (counts.pings() > 0) counts.set_keep_warm_micros(cost);
  const int64_t requests = counts.priced_requests() + counts.unpriced_requests();
  const pricing::Provenance provenance = item.charge->provenance;
  counts.set_priced_requests(requests);
  counts.clear_unpriced_requests();
  counts.set_configured_rate_requests(provenance == pricing::Provenance::kConfigured ? requests
                                                                                     : 0);
  counts.set_family_rate_requests(provenance == pricing::Provenance::kFamily ? requests : 0);
}

}  // namespace

std::string_view Describe(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::kNone:
      break;
    case Obstacle::kNoBasis:
      return "booked without the details of their price, as by an agent of 0.1.0";
    case Obstacle::kHostPrices:
      return "priced by a host's own file, which the server does not know";
    case Obstacle::kNoRate:
      return "today's prices lack a rate for them; see `secateur pricing show`";
    case Obstacle::kPromptLengths:
      return "today's rates change at a prompt length that was not recorded";
    case Obstacle::kSavings:
      return "only their savings: those follow a discount, but no other change of rates";
  }
  return "";
}

Repriced Reprice(const v1::LedgerKey& key, const v1::Counts& counts, pricing::Catalog& catalog,
                 const v1::PricingOverrides& overrides, int64_t& remainder) {
  const pricing::Tokens tokens = TokensOf(counts);
  const bool billed = tokens != pricing::Tokens() || counts.web_searches() > 0;
  const bool estimated = HasEstimates(counts);
  if (!billed && !estimated) return {};
  if (!key.has_basis()) return {.obstacle = Obstacle::kNoBasis};
  const v1::PriceBasis& was = key.basis();
  if (was.host_prices()) return {.obstacle = Obstacle::kHostPrices};

  const std::string host = pricing::HostAndPort(key.endpoint(), was.port());
  const pricing::Tariff& tariff = catalog.Resolve(
      {host, key.model(), was.requested_model().empty() ? key.model() : was.requested_model()});
  if (pricing::StraddlesBands(tariff, was)) return {.obstacle = Obstacle::kPromptLengths};
  const pricing::Item item = pricing::PriceItem(tariff, was, tokens, counts.web_searches());
  if (!item.charge) return {.obstacle = Obstacle::kNoRate};

  const v1::Rates& rates = item.basis.rates();
  const bool one_ratio = ChangedInOneRatio(was.rates(), rates);
  const bool scales = estimated && one_ratio && rates.input() != was.rates().input();
  const pricing::Billing billing = key.billing_unknown() ? pricing::DeclaredBilling(overrides, host)
                                                         : pricing::Billing::kUnknown;
  Repriced result;
  const bool savings_lost = was.unpriced() && counts.pruned_requests() > 0;
  if ((estimated && !one_ratio) || savings_lost) result.obstacle = Obstacle::kSavings;
  if (!scales && !CostChanges(was, item) && billing == pricing::Billing::kUnknown) return result;

  v1::LedgerRow& row = result.row.emplace();
  *row.mutable_key() = key;
  *row.mutable_key()->mutable_basis() = item.basis;
  v1::Counts& now = *row.mutable_counts() = counts;
  if (billing != pricing::Billing::kUnknown) SettleBilling(billing, row);
  SetCost(row.key(), item, NewCost(was, counts, item, remainder), now);
  if (!scales) return result;
  for (const Column& column : Estimates()) {
    (now.*column.set)(Rounded(Picos{(now.*column.get)()} * rates.input(), was.rates().input()));
  }
  return result;
}

}  // namespace secateur::ledger
