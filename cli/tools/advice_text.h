#pragma once

#include <string>

#include "secateur/v1/tools.pb.h"

namespace secateur::cli {

// Every tool, with its size, cost and calls.
std::string DescribeTools(const v1::ListToolsResponse& answer);

// What could go, with the evidence and the commands to run.
std::string DescribeRecommendation(const v1::ListToolsResponse& answer);

}  // namespace secateur::cli
