#pragma once

#include <string>

#include <absl/time/time.h>

#include "secateur/v1/activity.pb.h"

namespace secateur::cli {

std::string DescribeMetrics(const v1::PipelineMetrics& metrics);

// The timeline's columns have fixed widths, so that rows can be printed as they come.
std::string EventHeading();
std::string DescribeEvent(const v1::Event& event, absl::TimeZone zone);

}  // namespace secateur::cli
