#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/time/time.h>

// Numbers as people read them.
namespace secateur::cli {

// "57,136".
std::string Thousands(int64_t count);

// "1 host", "1,200 hosts". The plural is `noun` and an s.
std::string Counted(int64_t count, std::string_view noun);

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
