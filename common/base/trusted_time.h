#pragma once

#include <string>
#include <string_view>

#include <absl/time/time.h>

namespace secateur {

// A time that has surely come, for deciding what is old enough to delete.
//
// A machine may start with its clock a year ahead, which looks just like having been off for a
// year. So this time moves on by how long the program has really run, and follows a jump of the
// clock only once the clock has kept to it for kProbation of running. It is stored between starts.
// What always holds: a clock that is wrong for less than that never moves it by more than kSlack.
class TrustedTime {
 public:
  static constexpr absl::Duration kProbation = absl::Hours(24);
  // A step this small is taken at once.
  static constexpr absl::Duration kSlack = absl::Hours(1);

  // Text that ToString did not write gives one that has seen no reading.
  static TrustedTime Parse(std::string_view text);
  std::string ToString() const;

  bool empty() const { return trusted_ == absl::UnixEpoch(); }

  // Takes a reading of the clock, `ran` after this process's last one by a clock that is never set.
  // Processes that share the stored state count that time once. The first reading is believed.
  void Observe(absl::Time now, absl::Duration ran);

  // Never later than `now`.
  absl::Time AtMost(absl::Time now) const;

  // Whether another machine's reading is far from ours, and fits what is known better than ours.
  bool Prefers(absl::Time other, absl::Time now) const;

 private:
  absl::Time trusted_;
  // The reading on probation, moved on by the running time since, which is `held_`.
  absl::Time candidate_;
  absl::Duration held_;
  absl::Time last_reading_;
};

}  // namespace secateur
