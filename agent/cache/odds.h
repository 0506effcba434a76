#pragma once

#include <absl/time/time.h>

#include "agent/cache/pauses.h"

// What each way of keeping a cache through a pause is expected to net. Money is in micros.
namespace secateur::agent {

// A ping is sent this long before the entry expires, to leave time for the way and for other pings.
inline constexpr absl::Duration kPingMargin = absl::Seconds(20);

// What is at stake in one pause.
struct Stakes {
  absl::Duration lifetime;
  double ping_cost = 0;
  // What the next request pays more if it must write what it could have read.
  double miss_cost = 0;
  // What writing all of the prompt for the long lifetime costs more than for the short one.
  double long_surcharge = 0;
};

struct PingPlan {
  int pings = 0;
  double expected_net = 0;
};

// The number of pings, up to `most`, after which to give up. A ping that does not pay by itself is
// still worth sending if later ones make up for it.
PingPlan PlanPings(const PauseTable& pauses, const Stakes& stakes, int most);

// Of having the long lifetime in place of the short, leaving out the surcharge on new content.
double ExpectedNetOfLongLifetime(const PauseTable& pauses, const Stakes& stakes);

}  // namespace secateur::agent
