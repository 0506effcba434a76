#include "cli/lists/local_zone.h"

#include <cstdlib>
#include <filesystem>
#include <optional>

#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"

namespace secateur::cli {
namespace {

// The server needs the zone's name, and Abseil does not tell the local one's. Unset if the machine
// gives none, as where /etc/localtime is a copy or TZ holds a rule.
std::optional<std::string> LocalZoneName() {
  const char* variable = std::getenv("TZ");
  std::error_code no_link;
  std::string name =
      variable != nullptr ? variable : std::filesystem::read_symlink("/etc/localtime", no_link);
  if (const size_t at = name.rfind("zoneinfo/"); at != std::string::npos) name.erase(0, at + 9);
  if (name.starts_with(':')) name.erase(0, 1);
  const absl::StatusOr<absl::TimeZone> zone = ledger::ParseZone(name);
  if (!zone.ok()) return std::nullopt;
  for (const absl::Time time : {absl::Now(), absl::Now() + absl::Hours(24 * 180)}) {
    if (zone->At(time).offset != absl::LocalTimeZone().At(time).offset) return std::nullopt;
  }
  return name;
}

}  // namespace

absl::StatusOr<std::string> ZoneForServer(const std::string& flag, bool needed) {
  if (!flag.empty() && !EqualsIgnoringCase(flag, "local")) return flag;
  const std::optional<std::string> zone = LocalZoneName();
  if (!zone && needed) {
    return Invalid("this machine's time zone has no name; give one, as in --tz Europe/Berlin");
  }
  return zone.value_or("UTC");
}

}  // namespace secateur::cli
