#pragma once

#include <string>

#include "secateur/v1/rollout.pb.h"

namespace secateur::cli {

// The change, the timetable in the rollout's own zone and, while it runs, its figures.
std::string DescribeRollout(const v1::RolloutStatus& status);

// The unfinished rollouts and the last to finish in full, and a line for each of the others.
std::string DescribeRollouts(const v1::ListRolloutsResponse& response);

}  // namespace secateur::cli
