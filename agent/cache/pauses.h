#pragma once

#include <array>
#include <cstddef>

#include <absl/time/time.h>

#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// A pause that lasts this long is taken never to end.
inline constexpr absl::Duration kLongestPause = absl::Hours(4);

// How long one kind of pause lasts on this host, from the start of a request to that of the next.
//
// It is a life table: time is cut into spans, and for each it counts the pauses that entered the
// span and those that ended in it. A pause counts as it goes on, so those that never end are in it
// too. While the counts are few, the chances come from published figures for coding agents, scaled
// by how much more or less often than those this host's pauses end.
class PauseTable {
 public:
  static constexpr size_t kSpans = 12;

  explicit PauseTable(v1::PauseKind kind, const v1::PauseCounts& saved = {});
  void Save(v1::PauseCounts& counts) const;

  // A pause that had been counted up to `counted` has lasted `length`, and has `ended` or goes on.
  void Count(absl::Duration counted, absl::Duration length, bool ended);

  // The chance that a pause lasts longer than this.
  double Survival(absl::Duration length) const;

 private:
  void Estimate();

  std::array<double, kSpans> published_{};
  std::array<double, kSpans> entered_{};
  std::array<double, kSpans> ended_{};
  // At the start of each span, and at the end of the last.
  std::array<double, kSpans + 1> survival_{};
};

}  // namespace secateur::agent
