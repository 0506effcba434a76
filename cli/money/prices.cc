#include "cli/money/prices.h"

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/pricing/decimal.h"
#include "common/pricing/tiers.h"

namespace secateur::cli {
namespace {

// Every digit, and at least the cents.
std::string Rate(int64_t micros) {
  const std::string exact = ExactDollars(micros);
  return exact.substr(0, std::max(exact.find_last_not_of('0') + 1, exact.find('.') + 3));
}

std::string DescribeBands(const v1::ModelPrice& row) {
  std::vector<Table::Column> columns = {{"LIST PRICE"}};
  for (const pricing::Tier& tier : pricing::kTiers) {
    columns.push_back({std::string(tier.name), Table::kNumber});
  }
  Table table(std::move(columns));
  for (const v1::RateBand& band : row.bands()) {
    std::vector<std::string> cells = {band.service_tier().empty() ? "standard"
                                                                  : band.service_tier()};
    if (band.above_tokens() > 0) cells[0] += ", prompt over " + Thousands(band.above_tokens());
    for (const pricing::Tier& tier : pricing::kTiers) {
      cells.push_back(tier.In(band.rates()) ? Rate(*tier.In(band.rates())) : "-");
    }
    table.AddRow(std::move(cells));
  }
  return table.Text();
}

}  // namespace

std::string DescribePrice(const v1::PriceExplanation& explanation) {
  std::string text =
      fmt::format("{} on {}\n\n", Printable(explanation.model()),
                  explanation.host().empty() ? "any host" : Printable(explanation.host()));
  Table table({{"TIER"}, {"$ / MILLION", Table::kNumber}, {"PROVENANCE"}, {"FROM"}});
  for (const v1::RateSource& rate : explanation.rates()) {
    table.AddRow({rate.tier(),
                  rate.has_micros_per_million() ? Rate(rate.micros_per_million()) : "-",
                  rate.provenance(), rate.origin()});
  }
  text += table.Text() + "\n";
  if (explanation.has_list_price()) {
    const v1::ModelPrice& row = explanation.list_price();
    if (row.bands_size() > 1) text += DescribeBands(row) + "\n";
    for (const v1::RateMultiplier& multiplier : row.multipliers()) {
      text += fmt::format("A request marked \"{}\" costs {} times the list price.\n",
                          Printable(multiplier.name()),
                          pricing::FormatScaled(multiplier.millionths(), 6));
    }
    if (row.has_search_micros()) {
      text += fmt::format("A web search lists at ${}.\n", Rate(row.search_micros()));
    }
    text += fmt::format("List prices are of {}, from {}.\n", Printable(explanation.table_date()),
                        Printable(explanation.table_source()));
  }
  for (const std::string& note : explanation.notes()) text += Printable(note) + "\n";
  return text;
}

std::string DescribePricesInUse(const v1::ListPricesResponse& response) {
  if (response.prices().empty()) return "The fleet has used no model in the last 30 days.\n";
  Table table({{"ENDPOINT"},
               {"MODEL"},
               {"REQUESTS", Table::kNumber},
               {"UNPRICED", Table::kNumber},
               {"SPEND", Table::kNumber},
               {"INPUT", Table::kNumber},
               {"OUTPUT", Table::kNumber},
               {"PROVENANCE"}});
  std::string problems;
  for (const v1::PriceExplanation& price : response.prices()) {
    const auto rate = [&](int tier) {
      const v1::RateSource& source = price.rates(tier);
      return source.has_micros_per_million() ? Rate(source.micros_per_million()) : "-";
    };
    const v1::PriceUse& used = price.used();
    const bool none_priced = used.cost_micros() == 0 && !price.problems().empty();
    table.AddRow({price.host(), price.model(), Thousands(used.requests()),
                  Thousands(used.unpriced_requests()),
                  none_priced ? "-" : Dollars(used.cost_micros()), rate(pricing::kInput),
                  rate(pricing::kOutput), price.rates(pricing::kInput).provenance()});
    for (const v1::PriceProblem& problem : price.problems()) {
      problems += fmt::format("\n{} on {} ({}): {}\n  {}\n", Printable(price.model()),
                              Printable(price.host()), Thousands(problem.count()),
                              Printable(problem.reason()), Printable(problem.fix()));
    }
  }
  return "The last 30 days. Rates are dollars for a million tokens.\n\n" + table.Text() + problems;
}

}  // namespace secateur::cli
