#include "cli/money/activity.h"

#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/ledger/times.h"

namespace secateur::cli {
namespace {

constexpr char kEventLayout[] = "{:<5} {:<8}  {:<5}  {:<7}  {:<16}  {:<19}  {:<4}  {}";

// The size of one request's edit, whichever tiers it fell in.
int64_t Size(const v1::TierTokens& tokens) {
  return tokens.input() + tokens.cache_read() + tokens.cache_write() + tokens.long_cache_write();
}

// What stands in the TOKENS / SAVED column, and beside it.
struct Cells {
  std::string figures;
  std::vector<std::string> details;
};

Cells RequestCells(const v1::Event& event) {
  Cells cells;
  const bool dollars = event.provenance() != "unpriced" && !event.subscription();
  if (const int64_t tokens = Size(event.tokens_saved()); tokens > 0) {
    cells.figures =
        "−" + Abbreviated(tokens) + (dollars ? "  " + Dollars(event.avoided_micros()) : "");
  } else if (event.avoided_micros() > 0) {
    cells.figures = Dollars(event.avoided_micros());
  }
  if (const int64_t tokens = Size(event.tokens_projected()); tokens > 0) {
    const std::string projection =
        "~" + Abbreviated(tokens) +
        (dollars ? "  " + ProjectedDollars(event.projected_micros()) : "");
    if (cells.figures.empty()) {
      cells.figures = projection;
    } else {
      cells.details.push_back(projection + " more if enforced");
    }
  } else if (event.projected_micros() > 0) {
    cells.details.push_back(ProjectedDollars(event.projected_micros()) + " projected");
  }
  if (event.tools_deferred() > 0)
    cells.details.push_back(Thousands(event.tools_deferred()) + " deferred");
  for (const std::string& tool : event.tools_loaded()) cells.details.push_back("loads " + tool);
  if (event.breakpoints_added() > 0)
    cells.details.push_back(Counted(event.breakpoints_added(), "breakpoint"));
  if (event.overhead_micros() > 0)
    cells.details.push_back("overhead " + Dollars(event.overhead_micros()));
  if (event.rewarm_micros() > 0)
    cells.details.push_back("re-warm " + Dollars(event.rewarm_micros()));
  if (event.equivalent_avoided_micros() > 0) {
    cells.details.push_back(Dollars(event.equivalent_avoided_micros()) + " at list price");
  }
  return cells;
}

Cells ResponseCells(const v1::Event& event) {
  Cells cells;
  if (!event.model().empty()) cells.details.push_back(event.model());
  const std::string& provenance = event.provenance();
  if (provenance.empty()) return cells;
  if (provenance != "unmetered") cells.figures = Thousands(event.billed_tokens());
  if (event.subscription()) {
    cells.details.emplace_back(event.billing_unknown() ? "billing unknown" : "subscription");
  } else if (provenance == "unmetered" || provenance == "unpriced") {
    cells.details.push_back(provenance);
  } else {
    cells.details.push_back(
        fmt::format("cost {} ({} rates)", Dollars(event.cost_micros()), provenance));
  }
  if (const int64_t waste = event.waste_micros(); waste + event.equivalent_waste_micros() > 0) {
    cells.details.push_back(fmt::format("{} uncached: {}{}", Abbreviated(event.missed_tokens()),
                                        event.cache_miss(),
                                        waste > 0 ? " (" + Dollars(waste) + " wasted)" : ""));
  }
  for (const std::string& tool : event.unloaded_calls())
    cells.details.push_back("calls " + tool + " without a load");
  return cells;
}

}  // namespace

std::string DescribeMetrics(const v1::PipelineMetrics& metrics) {
  Table table({{""}, {"", Table::kNumber}, {""}, {""}});
  for (const v1::Metric& metric : metrics.metrics()) {
    const std::string value = metric.unit() == "usd" ? fmt::format("{:.4f}", metric.value())
                                                     : Thousands(std::llround(metric.value()));
    table.AddRow({metric.name(), (metric.note().starts_with("projected") ? "~" : "") + value,
                  metric.unit(), metric.note()});
  }
  return "Metrics:\n" + table.Text("  ");
}

std::string EventHeading() {
  return fmt::format(kEventLayout, "#", "TIME", "PHASE", "ACTION", "PLUGIN", "TOKENS / SAVED",
                     "CODE", "DETAIL\n");
}

std::string DescribeEvent(const v1::Event& event, absl::TimeZone zone) {
  Cells cells;
  if (event.phase() == "req") cells = RequestCells(event);
  if (event.phase() == "resp" || event.phase() == "ping") cells = ResponseCells(event);
  if (!event.note().empty()) cells.details.push_back(event.note());
  const absl::StatusOr<absl::Time> time = ledger::ParseInstant(event.time(), zone);
  const std::string line = fmt::format(
      kEventLayout, event.request_id(), time.ok() ? absl::FormatTime("%H:%M:%S", *time, zone) : "",
      event.phase(), event.action(), event.plugin(), cells.figures,
      event.status() == 0 ? "" : std::to_string(event.status()), Join(cells.details));
  return Printable(Trim(line)) + "\n";
}

}  // namespace secateur::cli
