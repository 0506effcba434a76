#pragma once

#include <bitset>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace secateur::rollout {

// The hours of the week in which a step may begin, by a zone's wall clock.
class Window {
 public:
  // Always open.
  Window() = default;

  // Days, hours or both: "Mon-Thu 09:00-16:00", "Sat,Sun", "22:00-06:00". Hours that pass midnight
  // belong to the day on which they start.
  static absl::StatusOr<Window> Parse(std::string_view text, absl::TimeZone zone);

  bool Contains(absl::Time time) const;

  // `time` if the window is open then, or else when it next opens.
  absl::Time NextOpen(absl::Time time) const;

 private:
  static constexpr int kMinutesPerDay = 24 * 60;

  bool OpensOn(absl::CivilDay day) const;

  absl::TimeZone zone_;
  // Monday first.
  std::bitset<7> days_ = 0x7F;
  // From midnight; `close_` is later, by a day at most.
  int open_ = 0;
  int close_ = kMinutesPerDay;
};

}  // namespace secateur::rollout
