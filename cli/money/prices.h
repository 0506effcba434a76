#pragma once

#include <string>

#include "secateur/v1/pricing.pb.h"

namespace secateur::cli {

std::string DescribePrice(const v1::PriceExplanation& explanation);

}  // namespace secateur::cli
