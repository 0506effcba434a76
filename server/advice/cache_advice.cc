#include "server/advice/cache_advice.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/rules/lists.h"

namespace secateur::tools {
namespace {

constexpr double kLeastShareOfSpend = 0.01;

// A cache write costs 1.25 times plain input, and a read at most 0.1 times.
constexpr double kWriteSurcharge = 0.25;
constexpr double kPingOverMiss = 0.1 / (1.25 - 0.1);
// Of published pauses. Agents can report only the ones that end.
constexpr double kEndlessPauses = 0.07;

// The waste, less a write's surcharge on all the rest of the spend: so it errs low.
double BreakpointsSaving(const ClientSpend& spend) {
  const auto waste = static_cast<double>(spend.no_breakpoints.waste_micros());
  return waste -
         kWriteSurcharge * std::max(static_cast<double>(spend.all.cost_micros()) - waste, 0.0);
}

// The better of pinging every five minutes for a quarter of an hour, and for an hour. Each pause
// that the pings bridge spares one miss.
double KeepWarmSaving(const ClientSpend& spend) {
  const auto brief = static_cast<double>(spend.all.gaps_5m_to_15m());
  const auto middling = static_cast<double>(spend.all.gaps_15m_to_1h());
  const auto lengthy = static_cast<double>(spend.all.gaps_over_1h());
  const double pauses = brief + middling + lengthy;
  if (pauses <= 0) return 0;
  const double unbridged = lengthy + pauses * kEndlessPauses / (1 - kEndlessPauses);
  const double quarter = brief - kPingOverMiss * (2 * brief + 3 * (middling + unbridged));
  const double hour =
      brief + middling - kPingOverMiss * (2 * brief + 7 * middling + 12 * unbridged);
  return static_cast<double>(spend.expired.waste_micros()) * std::max(quarter, hour) / pauses;
}

}  // namespace

std::vector<CacheAdvice> AdviseOnCache(const std::string& client, const ClientSpend& spend,
                                       int64_t min_requests) {
  const auto pays = [&](const v1::Counts& waste, double saving) {
    return waste.missed_requests() >= min_requests && saving > 0 &&
           saving >= kLeastShareOfSpend * static_cast<double>(spend.all.cost_micros());
  };
  std::vector<CacheAdvice> advice;
  if (const double saving = BreakpointsSaving(spend); pays(spend.no_breakpoints, saving)) {
    advice.push_back(
        {rules::kBreakpoints, std::llround(saving),
         fmt::format("breakpoints: {} repeated its prompt with no cache marker in {}", client,
                     Counted(spend.no_breakpoints.missed_requests(), "request"))});
  }
  if (const double saving = KeepWarmSaving(spend); pays(spend.expired, saving)) {
    advice.push_back(
        {rules::kKeepWarm, std::llround(saving),
         fmt::format("keep-warm: the cache of {} ran out in {}. It pings only from hosts whose own "
                     "file has `keep_warm`",
                     client, Counted(spend.expired.missed_requests(), "pause"))});
  }
  return advice;
}

}  // namespace secateur::tools
