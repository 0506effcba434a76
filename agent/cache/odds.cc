#include "agent/cache/odds.h"

#include "agent/cache/lifetimes.h"

namespace secateur::agent {
namespace {

// A hundredth of a cent is not worth a request.
constexpr double kLeastNet = 100;

}  // namespace

PingPlan PlanPings(const PauseTable& pauses, const Stakes& stakes, int most) {
  const absl::Duration interval = stakes.lifetime - kPingMargin;
  PingPlan best;
  double net = 0;
  for (int ping = 1; ping <= most && ping * interval + stakes.lifetime <= kLongestPause; ++ping) {
    const absl::Duration sent = ping * interval;
    const double saves =
        pauses.Survival(sent + kPingMargin) - pauses.Survival(sent + stakes.lifetime);
    net += saves * stakes.miss_cost - pauses.Survival(sent) * stakes.ping_cost;
    if (net > best.expected_net) best = {ping, net};
  }
  return best.expected_net >= kLeastNet * pauses.Survival(interval) ? best : PingPlan();
}

double ExpectedNetOfLongLifetime(const PauseTable& pauses, const Stakes& stakes) {
  const double outlasts = pauses.Survival(kLongLifetime);
  return (pauses.Survival(kShortLifetime) - outlasts) * stakes.miss_cost -
         (outlasts - pauses.Survival(kLongestPause)) * stakes.long_surcharge;
}

}  // namespace secateur::agent
