#pragma once

#include <cstdint>
#include <string>

#include <absl/time/time.h>

#include "common/base/numbers.h"

// Numbers as people read them.
namespace secateur::cli {

// "950", "24.7k", "1.2M".
std::string Abbreviated(int64_t count);

// "$1,234.57", "-$0.117", "$0.000042": cents from a dollar up, and three digits below that.
std::string Dollars(int64_t micros);

// "~$0.117", for what observe mode projects.
std::string ProjectedDollars(int64_t micros);

// "1234.567890", for a machine or a spreadsheet.
std::string ExactDollars(int64_t micros);

// "45s", "12m", "3h", "20d".
std::string RoughDuration(absl::Duration duration);

}  // namespace secateur::cli
