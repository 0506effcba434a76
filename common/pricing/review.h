#pragma once

#include <string>
#include <vector>

#include "secateur/v1/pricing.pb.h"

// What `diff` and `apply` say about a `pricing:` section.
namespace secateur::pricing {

// A line for each value that is added, changed or dropped, such as
// "~ gw.internal, smart: input_cost_per_million 3 -> 2.5".
std::vector<std::string> DescribeChanges(const v1::PricingOverrides& before,
                                         const v1::PricingOverrides& after);

// What in `pricing` is allowed, but is more likely a mistake than meant. `hosts_in_use` are the
// endpoints that the fleet has been to.
std::vector<std::string> FindDoubts(const v1::Pricing& pricing,
                                    const std::vector<std::string>& hosts_in_use);

}  // namespace secateur::pricing
