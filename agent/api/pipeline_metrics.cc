#include "agent/api/pipeline_metrics.h"

#include <vector>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/pricing/tiers.h"

namespace secateur::agent {
namespace {

class Sheet {
 public:
  explicit Sheet(v1::PipelineMetrics& metrics) : metrics_(metrics) {}

  void Add(const std::string& name, int64_t value, const char* unit, const std::string& note = "") {
    v1::Metric& metric = *metrics_.add_metrics();
    metric.set_name(name);
    metric.set_value(static_cast<double>(value) / (unit == std::string_view("usd") ? 1e6 : 1));
    metric.set_unit(unit);
    metric.set_note(note);
  }

  void CountIfAny(const std::string& name, int64_t value, const std::string& note = "") {
    if (value != 0) Add(name, value, "count", note);
  }

  void DollarsIfAny(const std::string& name, int64_t micros, const std::string& note) {
    if (micros != 0) Add(name, micros, "usd", note);
  }

 private:
  v1::PipelineMetrics& metrics_;
};

int64_t Each(int64_t sum, int64_t count) { return count == 0 ? 0 : (sum + count / 2) / count; }

// Where the rates came from, and which way that errs.
std::string RatesNote(const v1::Counts& counts) {
  const int64_t configured = counts.configured_rate_requests();
  const int64_t family = counts.family_rate_requests();
  std::vector<std::string> parts;
  if (configured > 0) parts.emplace_back("configured rates");
  if (counts.priced_requests() > configured + family) {
    parts.emplace_back("bundled or imported list prices, overstated if you have a discount");
  }
  if (family > 0)
    parts.push_back(
        fmt::format("{} at the rates of a related model, which may be high or low", family));
  return parts.empty() ? "" : "; " + Join(parts, "; ");
}

std::string EstimateNote(const EditTotals& edits, int64_t n) {
  std::string note = fmt::format("estimate, n={}", n);
  if (edits.uncalibrated > 0) {
    note += fmt::format("; {} counted with OpenAI's tokenizer alone, which is low for Claude",
                        edits.uncalibrated);
  }
  return note;
}

// Says how an edit's metrics are told from those of another.
struct Marking {
  std::string name_suffix;
  std::string note;

  std::string Note(const std::string& more) const {
    return note.empty() ? more : note + "; " + more;
  }
};

void AddSizes(const EditTotals& edits, const Marking& marking, Sheet& sheet) {
  const std::string& suffix = marking.name_suffix;
  sheet.Add("tools removed" + suffix, edits.tools, "count", marking.note);
  sheet.CountIfAny("tools deferred" + suffix, edits.deferred_tools, marking.note);
  sheet.Add("bytes removed" + suffix, edits.bytes, "bytes", marking.note);
  sheet.Add("bytes removed / request" + suffix, Each(edits.bytes, edits.requests), "bytes",
            marking.note);
  for (const pricing::TierIndex index :
       {pricing::kShortWrite, pricing::kLongWrite, pricing::kCacheRead, pricing::kInput}) {
    const pricing::Tier& tier = pricing::kTiers[index];
    const int64_t tokens = edits.tokens.*tier.tokens;
    const int64_t requests = edits.requests_by_tier.*tier.tokens;
    if (requests == 0 && (index == pricing::kLongWrite || index == pricing::kInput)) continue;
    sheet.Add(fmt::format("tokens saved: {}{}", tier.name, suffix), tokens, "tokens",
              marking.Note(EstimateNote(edits, edits.estimated)));
    if (requests == 0) continue;
    sheet.Add(fmt::format("tokens saved / request: {}{}", tier.name, suffix),
              Each(tokens, requests), "tokens",
              marking.Note(fmt::format("estimate, n={}", requests)));
  }
}

void AddDollars(const Totals& totals, Sheet& sheet) {
  const v1::Counts& counts = totals.counts;
  const std::string rates = RatesNote(counts);
  const std::string saved = EstimateNote(totals.applied, totals.saving_requests);
  sheet.Add("$ saved", counts.avoided_micros(), "usd", saved + "; gross" + rates);
  sheet.Add("$ saved / request", Each(counts.avoided_micros(), totals.saving_requests), "usd",
            saved);
  sheet.Add("$ re-warm", counts.rewarm_micros(), "usd", "estimate; high where in doubt");
  sheet.DollarsIfAny("$ overhead", counts.overhead_micros(),
                     "what deferring tools and adding cache markers cost");
  sheet.DollarsIfAny("$ keep-warm", counts.keep_warm_micros(), "pings; also in $ spent");
  const bool adds = counts.overhead_micros() + counts.keep_warm_micros() > 0;
  sheet.Add("$ saved, net", counts.net_micros(), "usd",
            saved + (adds ? "; less re-warm, overhead and keep-warm" : "; less re-warm"));
  if (totals.projected.requests + counts.projected_micros() + counts.projected_overhead_micros() >
      0) {
    const std::string note =
        "projected; " + EstimateNote(totals.projected, totals.projected.priced);
    sheet.Add("$ projected", counts.projected_micros(), "usd", note + "; gross" + rates);
    if (counts.projected_overhead_micros() > 0) {
      sheet.Add("$ projected, net", counts.projected_net_micros(), "usd",
                note + "; less what the lists would cost");
    }
    sheet.Add("$ projected / request", Each(counts.projected_micros(), totals.projected.priced),
              "usd", note);
  }
  sheet.Add("$ spent", counts.cost_micros(), "usd",
            fmt::format("the provider's usage, n={}{}", counts.priced_requests(), rates));
  if (counts.subscription_requests() == 0) return;
  const std::string equivalent = "list-price equivalent, in no total";
  sheet.Add("requests on a subscription", counts.subscription_requests(), "count");
  sheet.CountIfAny("of those, billing unknown", counts.unknown_billing_requests(),
                   "they may pay per token; see `billing:` in the prices");
  sheet.Add("subscription: $ used", counts.equivalent_cost_micros(), "usd", equivalent);
  sheet.Add("subscription: $ avoided", counts.equivalent_avoided_micros(), "usd", equivalent);
  sheet.Add("subscription: $ re-warm", counts.equivalent_rewarm_micros(), "usd", equivalent);
  if (totals.projected.requests > 0) {
    sheet.Add("subscription: $ projected", counts.equivalent_projected_micros(), "usd",
              "projected; " + equivalent);
  }
}

void AddDeferral(const Totals& totals, Sheet& sheet) {
  const v1::Counts& counts = totals.counts;
  sheet.CountIfAny("conversations with deferred tools", counts.deferred_conversations());
  for (const auto& [reason, count] : totals.not_deferred) {
    sheet.CountIfAny("not deferred: " + reason, count, "conversations; see `secateur doctor`");
  }
  sheet.CountIfAny("loads", counts.loads());
  sheet.DollarsIfAny("$ loads", counts.load_micros(), "estimate; part of the overhead");
  for (const auto& [tool, count] : totals.loads) sheet.CountIfAny("loaded: " + tool, count);
  sheet.CountIfAny("calls without a load", counts.unloaded_calls(),
                   "the model guessed the arguments");
  for (const auto& [tool, count] : totals.unloaded_calls) {
    sheet.CountIfAny("called without a load: " + tool, count);
  }
}

void AddCache(const Totals& totals, Sheet& sheet) {
  for (const auto& [cause, micros] : totals.waste_micros) {
    sheet.DollarsIfAny("$ wasted: " + cause, micros, "part of $ spent; see `secateur waste`");
  }
  sheet.CountIfAny("requests given breakpoints", totals.marked_requests);
  sheet.CountIfAny("requests given a one-hour cache", totals.lengthened_requests);
  sheet.CountIfAny("requests not kept warm", totals.unconsented_requests,
                   "a list has keep-warm, but this host's file has no `keep_warm`");
  sheet.CountIfAny("pings", totals.counts.pings());
  for (const auto& [reason, count] : totals.ping_stops)
    sheet.CountIfAny("pings ended: " + reason, count);
  if (totals.held_bytes > 0)
    sheet.Add("held for pings", totals.held_bytes, "bytes", "in memory only");
}

void AddTrouble(const Totals& totals, Sheet& sheet) {
  const v1::Counts& counts = totals.counts;
  sheet.Add(
      "requests unpriced", counts.unpriced_requests(), "count",
      counts.unpriced_requests() > 0 ? "in no dollar figure; see `secateur pricing show`" : "");
  for (const auto& [model, count] : totals.unpriced_by_model) {
    sheet.CountIfAny("unpriced: " + model, count);
  }
  sheet.CountIfAny("requests unmetered", counts.unmetered_requests(), "the answer held no usage");
  sheet.CountIfAny("requests failed", counts.errors());
  sheet.CountIfAny("requests incomplete", totals.abandoned, "the client left");
  for (const auto& [reason, count] : totals.fail_open) {
    sheet.CountIfAny("fail-open: " + reason, count, "forwarded untouched");
  }
  for (const auto& [reason, count] : totals.resends) sheet.CountIfAny("resent: " + reason, count);
  sheet.CountIfAny("fallbacks", totals.fallbacks,
                   "the provider rejected the pruned request and accepted the original");
  sheet.CountIfAny("binding rejections", totals.binding_rejections,
                   "the provider rejected earlier reasoning, and no known list has the tools that "
                   "it was made with");
  sheet.CountIfAny("requests unbooked", totals.unbooked,
                   "answered, but missing from these figures");
  sheet.CountIfAny("failed commits", totals.failed_commits, "see the agent's log");
}

void AddTools(const EditTotals& edits, const Marking& marking, Sheet& sheet) {
  for (const auto& [tool, count] : edits.by_tool) {
    sheet.Add("removed: " + tool + marking.name_suffix, count, "count", marking.note);
  }
}

}  // namespace

v1::PipelineMetrics DescribeTotals(const Totals& totals) {
  v1::PipelineMetrics metrics;
  metrics.set_since(ledger::FormatInstant(totals.since));
  Sheet sheet(metrics);
  const bool projects = totals.projected.requests > 0;
  const bool prunes = totals.applied.requests > 0 || !projects;
  const Marking projection{prunes ? " (projected)" : "", "projected"};

  sheet.Add("requests seen", totals.counts.requests(), "count");
  if (prunes) {
    sheet.Add("requests pruned", totals.applied.requests, "count");
    AddSizes(totals.applied, {}, sheet);
  }
  if (projects) {
    sheet.Add("requests projected", totals.projected.requests, "count");
    AddSizes(totals.projected, projection, sheet);
  }
  AddDollars(totals, sheet);
  AddDeferral(totals, sheet);
  AddCache(totals, sheet);
  AddTrouble(totals, sheet);
  AddTools(totals.applied, {}, sheet);
  AddTools(totals.projected, projection, sheet);
  return metrics;
}

}  // namespace secateur::agent
