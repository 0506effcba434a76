#include "cli/money/waste.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "cli/money/usage.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/ledger/causes.h"

namespace secateur::cli {
namespace {

using Rows = google::protobuf::RepeatedPtrField<v1::Counts>;

void Rank(Rows& rows) {
  rows.erase(std::remove_if(rows.begin(), rows.end(),
                            [](const v1::Counts& row) {
                              return row.group_values().empty() || row.missed_requests() == 0;
                            }),
             rows.end());
  const auto rank = [](const v1::Counts* row) {
    return std::tuple(row->start(), -row->waste_micros(), -row->equivalent_waste_micros(),
                      -row->missed_tokens(), row->group());
  };
  std::sort(rows.pointer_begin(), rows.pointer_end(),
            [&](const v1::Counts* a, const v1::Counts* b) { return rank(a) < rank(b); });
}

bool Wastes(const v1::Counts& row) {
  return row.waste_micros() + row.equivalent_waste_micros() > 0;
}

std::string ShareOf(int64_t part, int64_t whole) {
  if (whole <= 0) return "-";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string WasteTable(const v1::UsageAnswer& answer) {
  const v1::Counts& totals = answer.totals();
  const bool flat_fees = totals.equivalent_waste_micros() > 0;
  std::vector<Table::Column> columns = NameColumns(answer);
  for (const char* heading : {"REQUESTS", "TOKENS", "WASTE", "OF SPEND"}) {
    columns.push_back({heading, Table::kNumber});
  }
  if (flat_fees) columns.push_back({"ON SUBSCRIPTIONS", Table::kNumber});
  Table table(std::move(columns));
  for (const v1::Counts& row : answer.buckets()) {
    if (!Wastes(row)) continue;
    std::vector<std::string> cells = NameCells(answer, row);
    cells.insert(cells.end(),
                 {Thousands(row.missed_requests()), Abbreviated(row.missed_tokens()),
                  Dollars(row.waste_micros()), ShareOf(row.waste_micros(), totals.cost_micros())});
    if (flat_fees) cells.push_back(Dollars(row.equivalent_waste_micros()));
    table.AddRow(std::move(cells));
  }
  return fmt::format(
      "{}\n"
      "Waste is what these tokens cost beyond the price of a cache hit: {} of {} spent.{}\n",
      table.Text(), Dollars(totals.waste_micros()), Dollars(totals.cost_micros()),
      flat_fees ? " Subscriptions are at list price, which nobody paid." : "");
}

std::string Fixes(const v1::UsageAnswer& answer) {
  std::vector<std::string> causes;
  std::string text;
  for (const v1::Counts& row : answer.groups()) {
    const std::string& cause = row.group_values(0);
    if (!Wastes(row) || std::ranges::count(causes, cause) > 0) continue;
    causes.push_back(cause);
    if (const std::string_view fix = ledger::FixFor(cause); !fix.empty()) {
      text += fmt::format("\n{}\n  {}\n", cause, fix);
    }
  }
  return text;
}

std::string Unavoidable(const v1::UsageAnswer& answer) {
  const v1::Counts& totals = answer.totals();
  std::map<std::string, int64_t> tokens;
  for (const v1::Counts& row : answer.groups()) {
    if (!Wastes(row)) tokens[Printable(row.group_values(0))] += row.missed_tokens();
  }
  const int64_t fresh =
      totals.input_tokens() + totals.cache_write_tokens() - totals.missed_tokens();
  std::vector<std::string> parts = {Abbreviated(std::max<int64_t>(fresh, 0)) + " new-content"};
  for (const auto& [cause, count] : tokens) parts.push_back(Abbreviated(count) + " " + cause);
  return fmt::format("Other prompt tokens not read from a cache: {}.\n", Join(parts));
}

std::string Gaps(const v1::Counts& totals) {
  const int64_t all = totals.gaps_under_1m() + totals.gaps_1m_to_5m() + totals.gaps_5m_to_15m() +
                      totals.gaps_15m_to_1h() + totals.gaps_over_1h();
  if (all == 0) return "";
  return fmt::format(
      "Gaps between a conversation's requests: {} under 1m, {} to 5m, {} to 15m, {} to 1h, {} "
      "longer.\n",
      ShareOf(totals.gaps_under_1m(), all), ShareOf(totals.gaps_1m_to_5m(), all),
      ShareOf(totals.gaps_5m_to_15m(), all), ShareOf(totals.gaps_15m_to_1h(), all),
      ShareOf(totals.gaps_over_1h(), all));
}

}  // namespace

void RankByWaste(v1::UsageAnswer& answer) {
  Rank(*answer.mutable_buckets());
  Rank(*answer.mutable_groups());
}

std::string DescribeWaste(const v1::UsageAnswer& answer) {
  const v1::Counts& totals = answer.totals();
  if (totals.requests() == 0) return DescribeUsage(answer);
  return fmt::format("{}\n{}\n{}{}{}", WindowLine(answer),
                     Wastes(totals) ? WasteTable(answer) + Fixes(answer)
                                    : "No avoidable cache misses were seen.\n",
                     Unavoidable(answer), Gaps(totals), UsageCaveats(answer));
}

}  // namespace secateur::cli
