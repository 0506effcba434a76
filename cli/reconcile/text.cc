#include "cli/reconcile/text.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"

namespace secateur::reconcile {
namespace {

using cli::Table;

Table TableWith(std::vector<Table::Column> columns) {
  for (const char* heading : {"VENDOR", "LEDGER", "NOT SEEN", "NOT BILLED", "BY PRICE"}) {
    columns.push_back({heading, Table::kNumber});
  }
  columns.push_back({"FINDING"});
  return Table(std::move(columns));
}

std::vector<std::string> Cells(std::vector<std::string> cells, const v1::Comparison& row) {
  cells.push_back(cli::Dollars(row.vendor_micros()));
  cells.push_back(cli::Dollars(row.ledger_micros()));
  for (const int64_t part :
       {row.unseen_micros(), row.unbilled_micros(), row.price_difference_micros()}) {
    cells.push_back(part == 0 ? "-" : cli::Dollars(part));
  }
  cells.push_back(Join(std::vector(row.findings().begin(), row.findings().end()), "; "));
  return cells;
}

}  // namespace

std::string Describe(const v1::Reconciliation& result, bool all) {
  const std::vector<std::string> endpoints(result.endpoints().begin(), result.endpoints().end());
  std::string text = fmt::format("{}'s report against the ledger{}{}, {} to {} (UTC)\n\n",
                                 result.vendor(), endpoints.empty() ? "" : " at ",
                                 Printable(Join(endpoints)), result.first_day(), result.last_day());
  Table models = TableWith({{"MODEL"}});
  for (const v1::Comparison& model : result.models()) models.AddRow(Cells({model.model()}, model));
  models.AddRow(Cells({"total"}, result.totals()));
  text += models.Text() + "\n";

  Table days = TableWith({{"DAY"}, {"MODEL"}});
  int64_t matching = 0;
  for (const v1::Comparison& row : result.rows()) {
    matching += row.findings().empty();
    if (all || !row.findings().empty()) days.AddRow(Cells({row.day(), row.model()}, row));
  }
  if (all || !result.matches()) text += days.Text() + "\n";
  text += fmt::format("{} of {} rows by day and model match within 0.1%.\n", Thousands(matching),
                      Thousands(result.rows_size()));
  if (std::ranges::any_of(result.rows(), [](const auto& row) { return row.multiplier() != 0; })) {
    text +=
        "To book a different price, set `multiplier` under pricing.endpoints (times any that is "
        "there), then run `secateur usage reprice`.\n";
  }
  for (const std::string& note : result.notes()) text += Printable(note) + "\n";
  return text;
}

}  // namespace secateur::reconcile
