#include "cli/money/usage.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"

namespace secateur::cli {
namespace {

// The local date and time of day of an RFC 3339 time.
std::string Minute(const std::string& time) {
  return time.size() < 16 ? time : time.substr(0, 10) + " " + time.substr(11, 5);
}

std::string BucketName(const std::string& start, const std::string& resolution) {
  if (resolution == "month") return start.substr(0, 7);
  const bool whole_days = resolution == "day" || resolution == "week" ||
                          resolution.ends_with('d') || resolution.ends_with('w');
  return whole_days ? start.substr(0, 10) : Minute(start);
}

bool IsTimed(const v1::UsageAnswer& answer) {
  return answer.resolution() != "total" || answer.group().empty();
}

bool Projects(const v1::Counts& totals) {
  return totals.projected_micros() != 0 || totals.projected_overhead_micros() != 0;
}

std::string UsageTable(const v1::UsageAnswer& answer) {
  const bool grouped = !answer.group().empty();
  const v1::Counts& totals = answer.totals();
  const bool projects = Projects(totals);
  std::vector<Table::Column> columns = NameColumns(answer);
  const size_t name_columns = columns.size();
  for (const char* heading : {"REQUESTS", "UNPRICED", "SPEND", "AVOIDED", "RE-WARM"}) {
    columns.push_back({heading, Table::kNumber});
  }
  if (totals.overhead_micros() != 0) columns.push_back({"OVERHEAD", Table::kNumber});
  if (totals.keep_warm_micros() != 0) columns.push_back({"KEEP-WARM", Table::kNumber});
  columns.push_back({"NET SAVED", Table::kNumber});
  if (projects) columns.push_back({"PROJECTED", Table::kNumber});

  Table table(std::move(columns));
  const auto add = [&](std::vector<std::string> cells, const v1::Counts& counts) {
    cells.resize(name_columns);
    // What has no price did not cost $0.
    const bool no_spend_known = counts.requests() > counts.errors() &&
                                counts.priced_requests() == 0 && counts.cost_micros() == 0;
    cells.insert(cells.end(), {Thousands(counts.requests()), Thousands(counts.unpriced_requests()),
                               no_spend_known ? "-" : Dollars(counts.cost_micros()),
                               Dollars(counts.avoided_micros()), Dollars(counts.rewarm_micros())});
    if (totals.overhead_micros() != 0) cells.push_back(Dollars(counts.overhead_micros()));
    if (totals.keep_warm_micros() != 0) cells.push_back(Dollars(counts.keep_warm_micros()));
    cells.push_back(Dollars(counts.net_micros()));
    if (projects) cells.push_back(ProjectedDollars(counts.projected_net_micros()));
    table.AddRow(std::move(cells));
  };
  for (const v1::Counts& bucket : answer.buckets()) {
    const bool quiet = bucket.requests() + bucket.pings() + bucket.projected_overhead_micros() == 0;
    if (grouped || !quiet) add(NameCells(answer, bucket), bucket);
  }
  add({"total"}, answer.totals());
  return table.Text();
}

// Explains the columns whose names a newcomer cannot guess.
std::string Legend(const v1::Counts& totals) {
  std::vector<std::string> costs = {"RE-WARM (caches that had to be rebuilt)"};
  if (totals.overhead_micros() != 0) costs.emplace_back("OVERHEAD (deferral and cache markers)");
  if (totals.keep_warm_micros() != 0) costs.emplace_back("KEEP-WARM (requests that renew caches)");
  return fmt::format(
      "NET SAVED is AVOIDED (the gross saving) less {}.\n{}", Join(costs),
      Projects(totals) ? "PROJECTED is what lists in observe mode would have saved.\n" : "");
}

std::string RatesLine(const v1::Counts& totals) {
  const int64_t configured = totals.configured_rate_requests();
  const int64_t family = totals.family_rate_requests();
  const int64_t listed = totals.priced_requests() - configured - family;
  std::vector<std::string> parts;
  if (listed > 0) parts.push_back(Thousands(listed) + " at list price (too high under a discount)");
  if (configured > 0) parts.push_back(Thousands(configured) + " at configured rates");
  if (family > 0) parts.push_back(Thousands(family) + " at the rates of a family's newest model");
  return parts.empty() ? ""
                       : fmt::format("Requests priced: {}. Savings are estimates.\n", Join(parts));
}

std::string SubscriptionLine(const v1::Counts& totals) {
  if (totals.subscription_requests() == totals.unknown_billing_requests()) return "";
  const int64_t projected =
      totals.equivalent_projected_micros() - totals.equivalent_projected_overhead_micros();
  return fmt::format(
      "On subscriptions{}, and so left out of the dollars above: {}. At list price they come to "
      "{}, with {} avoided and {} of re-warm{}{}.\n",
      totals.unknown_billing_requests() > 0 ? " or of unknown billing" : "",
      Counted(totals.subscription_requests(), "request"), Dollars(totals.equivalent_cost_micros()),
      Dollars(totals.equivalent_avoided_micros()), Dollars(totals.equivalent_rewarm_micros()),
      totals.equivalent_overhead_micros() == 0
          ? ""
          : fmt::format(", {} of overhead", Dollars(totals.equivalent_overhead_micros())),
      projected == 0 ? "" : fmt::format(", and {} projected", ProjectedDollars(projected)));
}

std::string UnknownBillingLine(const v1::Counts& totals) {
  if (totals.unknown_billing_requests() == 0) return "";
  return fmt::format(
      "Left out of the spend, because their logins may or may not pay per token: {}, which would "
      "cost {}. Set `billing:` under pricing.endpoints to settle that.\n",
      Counted(totals.unknown_billing_requests(), "request"),
      Dollars(totals.unknown_billing_micros()));
}

}  // namespace

std::string WindowLine(const v1::UsageAnswer& answer) {
  return fmt::format("{} to {} ({})\n", Minute(answer.from()), Minute(answer.to()),
                     Printable(answer.tz()));
}

std::vector<Table::Column> NameColumns(const v1::UsageAnswer& answer) {
  std::vector<Table::Column> columns;
  if (IsTimed(answer)) columns.push_back({"FROM"});
  for (std::string heading : SplitList(answer.group())) {
    for (char& c : heading) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    columns.push_back({heading});
  }
  return columns;
}

std::vector<std::string> NameCells(const v1::UsageAnswer& answer, const v1::Counts& bucket) {
  std::vector<std::string> names;
  if (IsTimed(answer)) names.push_back(BucketName(bucket.start(), answer.resolution()));
  names.insert(names.end(), bucket.group_values().begin(), bucket.group_values().end());
  // An answer from 0.1.0.
  if (bucket.group_values().empty()) names.push_back(bucket.group());
  return names;
}

std::string UsageCaveats(const v1::UsageAnswer& answer) {
  const v1::Counts& totals = answer.totals();
  std::string text = RatesLine(totals) + SubscriptionLine(totals) + UnknownBillingLine(totals);
  if (totals.correction_micros() != 0) {
    text += fmt::format("Spend includes {} of corrections; see `secateur usage corrections`.\n",
                        Dollars(totals.correction_micros()));
  }
  text += fmt::format("{} unpriced, {} unmetered, {} failed. {} of {} not yet reported.\n",
                      Counted(totals.unpriced_requests(), "request"),
                      Thousands(totals.unmetered_requests()), Thousands(totals.errors()),
                      Thousands(answer.late_hosts()), Counted(answer.hosts(), "host"));
  if (totals.unpriced_extras() > 0) {
    text += fmt::format(
        "Web searches and other extra charges that had no price, and are missing from the spend: "
        "{}.\n",
        Thousands(totals.unpriced_extras()));
  }
  if (totals.unpriced_requests() + totals.unpriced_extras() > 0) {
    text += "`--group model` shows which models lack a rate, and `secateur pricing list` why.\n";
  }
  if (answer.gap_hosts() > 0) {
    text += fmt::format("The figures of {} may have a gap.\n", Counted(answer.gap_hosts(), "host"));
  }
  for (const std::string& note : answer.notes()) text += Printable(note) + "\n";
  return text;
}

std::string DescribeUsage(const v1::UsageAnswer& answer) {
  const std::string table =
      answer.totals().requests() > 0
          ? UsageTable(answer) + "\n" + Legend(answer.totals())
          : "No requests. If there should be some, `secateur doctor` on a host says why not.\n\n";
  return fmt::format("{}\n{}{}", WindowLine(answer), table, UsageCaveats(answer));
}

}  // namespace secateur::cli
