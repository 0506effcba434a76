#include "agent/cache/budget.h"

#include <absl/time/civil_time.h>

#include "common/ledger/counts.h"

namespace secateur::agent {
namespace {

constexpr double kShareAtRisk = 0.0075;

int64_t DayOf(absl::Time time) {
  return absl::ToCivilDay(time, absl::UTCTimeZone()) - absl::CivilDay();
}

int64_t MonthOf(absl::Time time) {
  return absl::ToCivilMonth(time, absl::UTCTimeZone()) - absl::CivilMonth();
}

}  // namespace

// A clock that is set back begins no new day, so it cannot renew the limit.
void KeepWarmBudget::Note(absl::Time now, int64_t spend, int64_t net, int64_t outlay) {
  if (DayOf(now) > state_.day()) {
    state_.set_day(DayOf(now));
    state_.clear_outlay_micros();
  }
  if (MonthOf(now) > state_.month()) {
    state_.set_month(MonthOf(now));
    state_.clear_spend_micros();
    state_.clear_net_micros();
  }
  state_.set_outlay_micros(ledger::SaturatingAdd(state_.outlay_micros(), outlay));
  state_.set_spend_micros(ledger::SaturatingAdd(state_.spend_micros(), spend));
  state_.set_net_micros(ledger::SaturatingAdd(state_.net_micros(), net));
}

double KeepWarmBudget::LeftToday(absl::Time now, int64_t daily_limit) const {
  return static_cast<double>(daily_limit -
                             (DayOf(now) > state_.day() ? 0 : state_.outlay_micros()));
}

double KeepWarmBudget::LeftToLose(absl::Time now) const {
  if (MonthOf(now) > state_.month()) return 0;
  return kShareAtRisk * static_cast<double>(state_.spend_micros()) +
         static_cast<double>(state_.net_micros());
}

}  // namespace secateur::agent
