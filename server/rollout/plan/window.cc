#include "server/rollout/plan/window.h"

#include <array>
#include <optional>
#include <string>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::rollout {
namespace {

std::optional<int> ParseDay(std::string_view text) {
  constexpr std::array<std::string_view, 7> kDays = {"monday", "tuesday",  "wednesday", "thursday",
                                                     "friday", "saturday", "sunday"};
  text = Trim(text);
  for (int day = 0; day < 7; ++day) {
    if (text.size() >= 3 && kDays[day].starts_with(text)) return day;
  }
  return std::nullopt;
}

std::optional<std::bitset<7>> ParseDays(std::string_view text) {
  std::bitset<7> days;
  for (const std::string& range : SplitList(text)) {
    const std::vector<std::string> ends = absl::StrSplit(range, '-');
    const std::optional<int> first = ParseDay(ends.front());
    const std::optional<int> last = ParseDay(ends.back());
    if (!first || !last || ends.size() > 2) return std::nullopt;
    for (int day = *first; day != *last; day = (day + 1) % 7) days.set(day);
    days.set(*last);
  }
  return days.none() ? ~days : days;
}

std::optional<int> ParseMinute(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(Trim(text)), ':');
  uint32_t hour = 0;
  uint32_t minute = 0;
  if (parts.size() != 2 || parts[1].size() != 2 || !absl::SimpleAtoi(parts[0], &hour) ||
      !absl::SimpleAtoi(parts[1], &minute) || hour > 24 || minute > (hour == 24 ? 0 : 59)) {
    return std::nullopt;
  }
  return hour * 60 + minute;
}

}  // namespace

absl::StatusOr<Window> Window::Parse(std::string_view text, absl::TimeZone zone) {
  const auto unreadable = [&] {
    return Invalid(R"("{}" is not a window; write it as "Mon-Thu 09:00-16:00")", Printable(text));
  };
  const std::string typed = absl::StrReplaceAll(Lowercase(text), {{"–", "-"}});
  const size_t hours_start = typed.find_first_of("0123456789");
  const auto days = ParseDays(typed.substr(0, hours_start));
  if (!days) return unreadable();
  Window window;
  window.zone_ = zone;
  window.days_ = *days;
  if (hours_start == std::string::npos) return window;

  const std::vector<std::string> ends = absl::StrSplit(typed.substr(hours_start), '-');
  const std::optional<int> open = ParseMinute(ends.front());
  const std::optional<int> close = ParseMinute(ends.back());
  if (ends.size() != 2 || !open || !close || *open == kMinutesPerDay) return unreadable();
  if (*open == *close) return Invalid(R"(the window "{}" closes as it opens)", Printable(text));
  window.open_ = *open;
  window.close_ = *close > *open ? *close : *close + kMinutesPerDay;
  return window;
}

bool Window::OpensOn(absl::CivilDay day) const {
  return days_.test(static_cast<size_t>(absl::GetWeekday(day)));
}

bool Window::Contains(absl::Time time) const {
  const absl::CivilMinute local = absl::ToCivilMinute(time, zone_);
  const absl::CivilDay today(local);
  for (const absl::CivilDay day : {today, today - 1}) {
    const int64_t minute = local - absl::CivilMinute(day);
    if (OpensOn(day) && minute >= open_ && minute < close_) return true;
  }
  return false;
}

absl::Time Window::NextOpen(absl::Time time) const {
  if (Contains(time)) return time;
  // A change of the clocks can swallow one opening, but never the next week's too.
  for (absl::CivilDay day = absl::ToCivilDay(time, zone_);; ++day) {
    const absl::TimeZone::TimeInfo opening = zone_.At(absl::CivilMinute(day) + open_);
    const bool skipped = opening.kind == absl::TimeZone::TimeInfo::SKIPPED;
    for (const absl::Time candidate : {skipped ? opening.trans : opening.pre, opening.post}) {
      if (candidate > time && Contains(candidate)) return candidate;
    }
  }
}

}  // namespace secateur::rollout
