#include "agent/hostfile/keep_warm.h"

#include <optional>
#include <string>

#include <absl/strings/numbers.h>

#include "common/base/status.h"
#include "common/pricing/decimal.h"

namespace secateur::agent {
namespace {

constexpr int kDigitsOfMicros = 6;
constexpr int64_t kMostMib = 65'536;

}  // namespace

absl::StatusOr<HostKeepWarm> ReadKeepWarm(const yaml::Node& section) {
  HostKeepWarm consent;
  if (section.absent()) return consent;
  if (section.is_scalar() || section["daily_limit"].absent()) {
    return section.Error("needs a limit in dollars a day, as in `keep_warm: {daily_limit: 2}`");
  }
  RETURN_IF_ERROR(section.ExpectKeys({"daily_limit", "memory_mib"}));
  ASSIGN_OR_RETURN(const std::string limit, section["daily_limit"].String());
  const std::optional<int64_t> micros = pricing::ParseScaled(limit, kDigitsOfMicros);
  if (!micros || *micros < 0) return section["daily_limit"].Error("expected dollars, such as 2.50");
  consent.daily_limit_micros = *micros;
  if (section["memory_mib"].absent()) return consent;
  ASSIGN_OR_RETURN(const std::string memory, section["memory_mib"].String());
  if (!absl::SimpleAtoi(memory, &consent.memory_mib) || consent.memory_mib < 1 ||
      consent.memory_mib > kMostMib) {
    return section["memory_mib"].Error("expected a whole number from 1 to 65536");
  }
  return consent;
}

}  // namespace secateur::agent
