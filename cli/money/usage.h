#pragma once

#include <string>

#include "secateur/v1/ledger.pb.h"

namespace secateur::cli {

// A table of the buckets that had traffic, and under it what the totals leave out.
std::string DescribeUsage(const v1::UsageAnswer& answer);

// What the totals leave out, and where their rates came from.
std::string UsageCaveats(const v1::UsageAnswer& answer);

}  // namespace secateur::cli
