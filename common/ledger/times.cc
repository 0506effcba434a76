#include "common/ledger/times.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::ledger {
namespace {

// Names that IANA has replaced and browsers still give. Debian and Ubuntu keep them in a package
// that is not installed by default.
constexpr std::pair<std::string_view, std::string_view> kRenamedZones[] = {
    {"Africa/Asmera", "Africa/Asmara"},
    {"America/Buenos_Aires", "America/Argentina/Buenos_Aires"},
    {"America/Catamarca", "America/Argentina/Catamarca"},
    {"America/Coral_Harbour", "America/Atikokan"},
    {"America/Cordoba", "America/Argentina/Cordoba"},
    {"America/Godthab", "America/Nuuk"},
    {"America/Indianapolis", "America/Indiana/Indianapolis"},
    {"America/Jujuy", "America/Argentina/Jujuy"},
    {"America/Louisville", "America/Kentucky/Louisville"},
    {"America/Mendoza", "America/Argentina/Mendoza"},
    {"Asia/Calcutta", "Asia/Kolkata"},
    {"Asia/Katmandu", "Asia/Kathmandu"},
    {"Asia/Rangoon", "Asia/Yangon"},
    {"Asia/Saigon", "Asia/Ho_Chi_Minh"},
    {"Atlantic/Faeroe", "Atlantic/Faroe"},
    {"Europe/Kiev", "Europe/Kyiv"},
    {"Pacific/Enderbury", "Pacific/Kanton"},
    {"Pacific/Ponape", "Pacific/Pohnpei"},
    {"Pacific/Truk", "Pacific/Chuuk"},
    {"US/Central", "America/Chicago"},
    {"US/Eastern", "America/New_York"},
    {"US/Mountain", "America/Denver"},
    {"US/Pacific", "America/Los_Angeles"},
};

}  // namespace

absl::StatusOr<absl::TimeZone> ParseZone(std::string_view name) {
  name = Trim(name);
  if (name.empty() || EqualsIgnoringCase(name, "utc")) return absl::UTCTimeZone();
  if (EqualsIgnoringCase(name, "local")) return absl::LocalTimeZone();
  for (const auto& [former, present] : kRenamedZones) {
    if (name == former) name = present;
  }
  // Abseil opens whatever path it is given, and the name may come from the network.
  const bool plain =
      name.size() <= 64 && name.front() != '/' && std::ranges::all_of(name, [](unsigned char c) {
        return std::isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
      });
  absl::TimeZone zone;
  if (plain && absl::LoadTimeZone(std::string(name), &zone)) return zone;
  return Invalid("there is no time zone \"{}\"; use an IANA name such as Europe/Berlin",
                 Printable(name));
}

absl::StatusOr<absl::Duration> ParseSpan(std::string_view text) {
  static constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}};
  constexpr int64_t kLongest = int64_t{100} * 366 * 86400;
  text = Trim(text);
  int64_t count = 0;
  const std::string_view unit(std::from_chars(text.data(), text.data() + text.size(), count).ptr,
                              text.data() + text.size());
  for (const auto& [name, seconds] : kUnits) {
    if (EqualsIgnoringCase(Trim(unit), name) && count > 0 && count <= kLongest / seconds) {
      return absl::Seconds(count * seconds);
    }
  }
  return Invalid("\"{}\" is not a length of time; write it as 90m, 24h, 7d or 2w", Printable(text));
}

absl::StatusOr<absl::Time> ParseInstant(std::string_view text, absl::TimeZone zone) {
  std::string typed(Trim(text));
  if (typed.size() > 10 && (typed[10] == ' ' || typed[10] == 't')) typed[10] = 'T';
  absl::Time time;
  const auto parses = [&](const char* format) {
    return absl::ParseTime(format, typed, &time, nullptr) && time >= absl::UnixEpoch() &&
           time != absl::InfiniteFuture();
  };
  if (parses("%E4Y-%m-%dT%H:%M:%E*S%Ez") || parses("%E4Y-%m-%dT%H:%M%Ez")) return time;
  const auto civil = [&] { return absl::ToCivilSecond(time, absl::UTCTimeZone()); };
  if (parses("%E4Y-%m-%d")) return absl::FromCivil(civil(), zone);
  if (!parses("%E4Y-%m-%dT%H:%M") && !parses("%E4Y-%m-%dT%H:%M:%S")) {
    return Invalid(
        "\"{}\" is not a time; write it as 2027-02-01, \"2027-02-01 09:00\" or "
        "2027-02-01T09:00:00Z",
        Printable(text));
  }
  const absl::TimeZone::TimeInfo local = zone.At(civil());
  if (local.kind == absl::TimeZone::TimeInfo::UNIQUE) return local.pre;
  return Invalid(
      "{} {} in {}, where the clocks change then; choose another time or give its offset", text,
      local.kind == absl::TimeZone::TimeInfo::SKIPPED ? "is skipped" : "is repeated", zone.name());
}

std::string FormatInstant(absl::Time time, absl::TimeZone zone) {
  return absl::FormatTime(zone.At(time).offset == 0 ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez",
                          time, zone);
}

}  // namespace secateur::ledger
