#pragma once

#include <absl/time/time.h>

#include "secateur/v1/admin_estimate.pb.h"
#include "server/advice/evidence.h"
#include "server/advice/impact.h"

namespace secateur::tools {

// What going from one set of lists to another would be worth on the evidence's hosts.
v1::EstimateChangeResponse Estimate(const Evidence& evidence, Lists before, Lists after,
                                    absl::Time now);

}  // namespace secateur::tools
