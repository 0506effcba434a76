#pragma once

#include <algorithm>

#include <absl/time/time.h>

namespace secateur::agent {

// How long to wait after `failures` attempts in a row have failed; `luck` is random in [0, 1). The
// spread keeps a fleet from coming back at once, and the ceiling keeps figures under 15 s late.
inline absl::Duration Backoff(int failures, double luck) {
  const absl::Duration longest =
      std::min(absl::Milliseconds(250) * (1 << std::clamp(failures, 0, 6)), absl::Seconds(10));
  return longest * (0.25 + 0.75 * luck);
}

}  // namespace secateur::agent
