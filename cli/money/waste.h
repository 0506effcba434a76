#pragma once

#include <string>

#include "secateur/v1/ledger.pb.h"

namespace secateur::cli {

// Keeps the rows of causes in an answer whose first group is `cause`, the most wasteful first.
void RankByWaste(v1::UsageAnswer& answer);

// For such an answer: a table of the causes that waste money, what would fix each, and the gaps.
std::string DescribeWaste(const v1::UsageAnswer& answer);

}  // namespace secateur::cli
