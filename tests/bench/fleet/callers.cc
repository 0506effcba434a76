#include <stdexcept>

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "common/base/hash.h"
#include "tests/bench/fleet/stage.h"

namespace secateur::bench {
namespace {

constexpr int kCallersAHost = 5;
constexpr int kModelsACaller = 2;
constexpr int kTeams = 40;
constexpr int kDays = 30;

// For each caller and model, as an agent books them: the requests, a saving and a cache miss.
v1::Report DayOfCallers(int host, int64_t time) {
  const v1::Report plain = BusyMinute(host, time, false);
  v1::Report report;
  for (int caller = host * kCallersAHost; caller < (host + 1) * kCallersAHost; ++caller) {
    for (int model = 0; model < kModelsACaller; ++model) {
      v1::LedgerRow row = plain.rows(model);
      // Most of a host's callers are in its own team.
      const uint64_t team = caller % kCallersAHost == 0 ? Mix(caller, 1) % kTeams : host % kTeams;
      for (const auto& [name, value] : {std::pair("team", team), {"user", caller}}) {
        v1::CallerValue& entry = *row.mutable_key()->add_callers();
        entry.set_name(name);
        entry.set_value(fmt::format("{}{}", name, value));
      }
      *report.add_rows() = row;
      row.clear_counts();
      v1::LedgerRow& saving = *report.add_rows() = row;
      saving.mutable_key()->set_lever("remove");
      saving.mutable_counts()->set_avoided_micros(31'000);
      v1::LedgerRow& miss = *report.add_rows() = row;
      miss.mutable_key()->set_cause("expired");
      miss.mutable_counts()->set_waste_micros(17'000);
    }
  }
  return report;
}

}  // namespace

void MeasureCallers(sql::Engine engine, int hosts) {
  fmt::print("{} hosts with {} callers, each on {} models every day\n", hosts,
             hosts * kCallersAHost, kModelsACaller);
  Stage stage(engine);
  const std::unique_ptr<Crowd> crowd = stage.Enrol(hosts);
  crowd->Connect();
  const int64_t today = Now() / 86400 * 86400;
  const absl::Time start = absl::Now();
  crowd->Feed(
      {[today](int host, int64_t day) { return DayOfCallers(host, today - (day + 1) * 86400); },
       kDays, 1});
  while (!crowd->fed()) absl::SleepFor(absl::Milliseconds(20));
  crowd->StopFeeding();
  fmt::print("  {} rows at {:.0f} a second\n", crowd->rows.load(),
             static_cast<double>(crowd->rows) / SecondsSince(start));
  for (const char* group : {"label:team,model", "caller:team,model", "caller:team", "caller:user",
                            "caller:team,caller:user"}) {
    const std::string query = fmt::format("group: '{}'", group);
    TimeQuery(stage, query);
    if (Ask(stage, "window: '40d' " + query).totals().cost_micros() != crowd->micros) {
      throw std::runtime_error("the ledger differs from what was sent");
    }
  }
}

}  // namespace secateur::bench
