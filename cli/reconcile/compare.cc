#include "cli/reconcile/compare.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/items.h"
#include "common/pricing/catalog.h"

namespace secateur::reconcile {
namespace {

constexpr double kTolerance = 0.001;
constexpr double kNegligibleMicros = 100;

bool Differ(double a, double b, double negligible) {
  return std::abs(a - b) > std::max(negligible, kTolerance * std::max(std::abs(a), std::abs(b)));
}

int64_t Total(const pricing::Tokens& tokens) { return tokens.Prompt() + tokens.output; }

// What amounts of a model's tokens are worth beside each other.
class Scales {
 public:
  // In micros at list price, if the model has one.
  double Weigh(const std::string& model, const pricing::Tokens& tokens) {
    constexpr pricing::Tokens kUsualRatios = {100, 10, 125, 200, 500};
    if (const auto charge =
            pricing::PriceTokens(catalog_.Resolve({"", model, ""}), tokens, {}, 0)) {
      return static_cast<double>(charge->picos) / pricing::kMillion;
    }
    double weight = 0;
    for (const pricing::Tier& tier : pricing::kTiers) {
      weight += static_cast<double>(tokens.*tier.tokens * kUsualRatios.*tier.tokens) / 100;
    }
    return weight;
  }

  // The part of a row's cost that went on searches, which vendors report apart.
  double ShareOfSearches(const std::string& model, const v1::Counts& counts) {
    const int64_t priced = counts.web_searches() - counts.unpriced_extras();
    const auto fees = pricing::PriceSearches(catalog_.Resolve({"", model, ""}), priced);
    if (priced <= 0 || !fees || fees->picos == 0) return 0;
    const double searches = static_cast<double>(fees->picos) / pricing::kMillion;
    return searches / (searches + Weigh(model, ledger::TokensOf(counts)));
  }

 private:
  pricing::Catalog catalog_;
};

struct Pair {
  Figures vendor;
  Figures booked;
  bool has_unpriced = false;
};

struct Sides {
  std::map<Place, Pair> pairs;
  std::set<absl::CivilDay> vendor_days;
  std::set<absl::CivilDay> ledger_days;
};

// Returns what the ledger has at those endpoints, whatever its billing.
v1::Counts AddLedger(const v1::UsageAnswer& ledger, const std::vector<std::string>& endpoints,
                     Scales& scales, Sides& sides, std::set<std::string>& counted) {
  v1::Counts all;
  for (const v1::Counts& row : ledger.buckets()) {
    absl::CivilDay day;
    if (row.group_values_size() != 3 || !AnyGlobMatches(endpoints, row.group_values(0)) ||
        !absl::ParseCivilTime(row.start().substr(0, 10), &day)) {
      continue;
    }
    counted.insert(row.group_values(0));
    ledger::Add(row, all);
    const pricing::Tokens tokens = ledger::TokensOf(row);
    if (row.group_values(2) != "per-token" || (Total(tokens) == 0 && row.cost_micros() == 0))
      continue;
    sides.ledger_days.insert(day);
    const std::string model = PlainModel(row.group_values(1));
    const auto cost = static_cast<double>(row.cost_micros());
    const double searches = cost * scales.ShareOfSearches(model, row);
    if (searches > 0) sides.pairs[{day, std::string(kSearches)}].booked.micros += searches;
    Pair& pair = sides.pairs[{day, model}];
    pair.booked.micros += cost - searches;
    pair.has_unpriced |= row.unpriced_requests() > 0;
    for (const pricing::Tier& tier : pricing::kTiers) {
      pair.booked.tokens.*tier.tokens += tokens.*tier.tokens;
    }
  }
  return all;
}

void AddPriceFinding(bool has_unpriced, v1::Comparison& row) {
  const auto booked = static_cast<double>(row.ledger_micros() - row.unbilled_micros());
  const double billed = booked + static_cast<double>(row.price_difference_micros());
  if (!Differ(booked, billed, kNegligibleMicros)) return;
  if (has_unpriced || booked <= 0) {
    row.add_findings("unpriced in the ledger");
    return;
  }
  if (row.vendor_micros() == 0) {
    // As for Anthropic's Priority Tier, or a day whose costs are not in yet.
    row.add_findings("the report has its tokens, but no cost");
    return;
  }
  row.set_multiplier(std::round(billed / booked * 1000) / 1000);
  row.add_findings(fmt::format("priced differently: times {:.3f}", row.multiplier()));
}

v1::Comparison CompareOne(const Place& place, const Pair& pair, const Sides& sides,
                          Scales& scales) {
  const auto& [day, model] = place;
  v1::Comparison row;
  row.set_day(absl::FormatCivilTime(day));
  row.set_model(model);
  row.set_vendor_micros(std::llround(pair.vendor.micros));
  row.set_ledger_micros(std::llround(pair.booked.micros));
  row.set_vendor_tokens(Total(pair.vendor.tokens));
  row.set_ledger_tokens(Total(pair.booked.tokens));

  // Where the vendor gives no tokens, as for searches, only the dollars can be compared.
  const bool by_tokens = row.vendor_tokens() > 0;
  const double billed = by_tokens ? scales.Weigh(model, pair.vendor.tokens) : pair.vendor.micros;
  const double seen = by_tokens ? scales.Weigh(model, pair.booked.tokens) : pair.booked.micros;
  if (Differ(billed, seen, by_tokens ? 0 : kNegligibleMicros)) {
    if (seen < billed || seen == 0) {
      row.set_unseen_micros(std::llround(pair.vendor.micros * (1 - seen / billed)));
      row.add_findings(!sides.ledger_days.contains(day) ? "the ledger lacks this day"
                       : by_tokens || seen == 0         ? "not seen by the fleet"
                                                        : "not seen by the fleet, or dearer");
    } else {
      row.set_unbilled_micros(std::llround(pair.booked.micros * (1 - billed / seen)));
      row.add_findings(!sides.vendor_days.contains(day) ? "the report lacks this day"
                       : by_tokens || billed == 0       ? "not in the report"
                                                        : "not in the report, or cheaper");
    }
  }
  row.set_price_difference_micros(row.vendor_micros() - row.ledger_micros() - row.unseen_micros() +
                                  row.unbilled_micros());
  AddPriceFinding(pair.has_unpriced, row);
  return row;
}

void Add(const v1::Comparison& row, v1::Comparison& sum) {
  sum.set_vendor_micros(sum.vendor_micros() + row.vendor_micros());
  sum.set_ledger_micros(sum.ledger_micros() + row.ledger_micros());
  sum.set_vendor_tokens(sum.vendor_tokens() + row.vendor_tokens());
  sum.set_ledger_tokens(sum.ledger_tokens() + row.ledger_tokens());
  sum.set_unseen_micros(sum.unseen_micros() + row.unseen_micros());
  sum.set_unbilled_micros(sum.unbilled_micros() + row.unbilled_micros());
  sum.set_price_difference_micros(sum.price_difference_micros() + row.price_difference_micros());
}

void AddNotes(const VendorReport& report, const v1::UsageAnswer& ledger, const v1::Counts& booked,
              v1::Reconciliation& result) {
  if (!report.has_usage && report.has_costs) {
    result.add_notes("There is no usage report, so unseen traffic cannot be told from a price.");
  }
  if (result.endpoints().empty()) {
    result.add_notes(
        "The ledger has nothing at this vendor's endpoints. Name a gateway with --endpoint.");
  }
  if (booked.unknown_billing_requests() > 0) {
    result.add_notes(fmt::format("Left out of the ledger's side: {} on logins of unknown billing.",
                                 cli::Dollars(booked.unknown_billing_micros())));
  }
  if (booked.unmetered_requests() > 0) {
    result.add_notes(fmt::format("The fleet saw {} with no usage, which count as not seen.",
                                 Counted(booked.unmetered_requests(), "request")));
  }
  if (ledger.late_hosts() > 0) {
    result.add_notes(fmt::format("Not yet reported: {}.", Counted(ledger.late_hosts(), "host")));
  }
  for (const std::string& note : ledger.notes()) result.add_notes(note);
}

}  // namespace

v1::UsageQuery QueryFor(const Days& days) {
  v1::UsageQuery query;
  query.set_from(absl::FormatCivilTime(days.first));
  query.set_to(absl::FormatCivilTime(days.end - 1));
  query.set_resolution("day");
  query.set_group("endpoint,model,billing");
  return query;
}

v1::Reconciliation Compare(const VendorReport& report, const v1::UsageAnswer& ledger,
                           const Days& days, const std::vector<std::string>& endpoints) {
  Scales scales;
  Sides sides;
  for (const auto& [place, figures] : report.figures) {
    if (place.first < days.first || place.first >= days.end) continue;
    sides.pairs[place].vendor = figures;
    sides.vendor_days.insert(place.first);
  }
  std::set<std::string> counted;
  const v1::Counts booked = AddLedger(ledger, endpoints, scales, sides, counted);

  v1::Reconciliation result;
  result.set_first_day(absl::FormatCivilTime(days.first));
  result.set_last_day(absl::FormatCivilTime(days.end - 1));
  result.mutable_endpoints()->Assign(counted.begin(), counted.end());
  result.set_matches(true);
  v1::Comparison& totals = *result.mutable_totals();
  std::map<std::string, v1::Comparison> models;
  std::set<std::string> with_unpriced;
  for (const auto& [place, pair] : sides.pairs) {
    const v1::Comparison& row = *result.add_rows() = CompareOne(place, pair, sides, scales);
    if (!row.findings().empty()) result.set_matches(false);
    if (pair.has_unpriced) with_unpriced.insert(row.model());
    Add(row, models[row.model()]);
    Add(row, totals);
  }
  for (auto& [name, model] : models) {
    model.set_model(name);
    AddPriceFinding(with_unpriced.contains(name), model);
    *result.add_models() = std::move(model);
  }
  AddNotes(report, ledger, booked, result);
  return result;
}

}  // namespace secateur::reconcile
