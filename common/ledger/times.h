#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

// Times as people type them. Each failure is INVALID_ARGUMENT and says what would be understood.
namespace secateur::ledger {

// An IANA name such as "Europe/Berlin", or "local"; empty means UTC.
absl::StatusOr<absl::TimeZone> ParseZone(std::string_view name);

// A whole, positive number of seconds, minutes, hours, days or weeks, up to 100 years: "90m", "7d".
absl::StatusOr<absl::Duration> ParseSpan(std::string_view text);

// RFC 3339, or "2027-02-01" with an optional "09:00" or "09:00:30" in `zone`. A time of day that
// the zone skips or repeats is refused.
absl::StatusOr<absl::Time> ParseInstant(std::string_view text, absl::TimeZone zone);

// RFC 3339 to the second.
std::string FormatInstant(absl::Time time, absl::TimeZone zone = absl::UTCTimeZone());

}  // namespace secateur::ledger
