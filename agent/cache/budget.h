#pragma once

#include <cstdint>
#include <utility>

#include <absl/time/time.h>

#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// What keep-warm may still spend, in micros. Days and months are UTC.
//
// Every ping is a bet, and a host can be unlucky or unlike the published ones. So besides the daily
// limit there is a limit on losses: a month's bets are paid from what the agent has netted in that
// month, and from three quarters of a percent of its spend.
class KeepWarmBudget {
 public:
  explicit KeepWarmBudget(v1::KeepWarmBudget saved = {}) : state_(std::move(saved)) {}
  const v1::KeepWarmBudget& state() const { return state_; }

  // `spend` is the clients' own, `net` is of all levers, and `outlay` is what keep-warm cost.
  void Note(absl::Time now, int64_t spend, int64_t net, int64_t outlay);

  double LeftToday(absl::Time now, int64_t daily_limit) const;
  double LeftToLose(absl::Time now) const;

 private:
  v1::KeepWarmBudget state_;
};

}  // namespace secateur::agent
