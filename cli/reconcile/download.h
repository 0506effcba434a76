#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/civil_time.h>

namespace secateur::reconcile {

enum class Vendor { kAnthropic, kOpenAi };

// The days from `first` up to `end`, in UTC, as the vendors count them.
struct Days {
  absl::CivilDay first;
  absl::CivilDay end;
};

struct Account {
  Vendor vendor = Vendor::kAnthropic;
  // With no slash at the end.
  std::string url;
  std::string admin_key;
};

// Every page of the organisation's usage and costs, as a JSON array that ReadPages takes.
absl::StatusOr<std::string> Download(const Account& account, const Days& days);

}  // namespace secateur::reconcile
