#pragma once

#include <string>

#include "secateur/v1/admin_prices.pb.h"

namespace secateur::cli {

std::string DescribePrice(const v1::PriceExplanation& explanation);

// A line for each model in use, and under them the reason and the fix for what is unpriced.
std::string DescribePricesInUse(const v1::ListPricesResponse& response);

}  // namespace secateur::cli
