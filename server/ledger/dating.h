#pragma once

#include <algorithm>
#include <cstdint>

namespace secateur::server {

// What to add to the times in a batch, in seconds. Its host's clock now needs `correction`, but may
// have been set since the batch was stamped `stamp`. The batch is known to be from between
// `earliest` and `now`; `earliest` is 0 if that is not known.
inline int64_t CorrectionOfBatch(int64_t stamp, int64_t correction, int64_t earliest, int64_t now) {
  constexpr int64_t kSlack = 3600;
  constexpr int64_t kLatestStamp = int64_t{1} << 40;
  if (earliest <= 0 || earliest > now || stamp <= 0 || stamp > kLatestStamp) return correction;
  for (const int64_t candidate : {correction, int64_t{0}}) {
    if (stamp + candidate >= earliest - kSlack && stamp + candidate <= now + 90) return candidate;
  }
  // In whole minutes, so that a row stays in one minute.
  return (std::clamp(stamp + correction, earliest, now) - stamp) / 60 * 60;
}

}  // namespace secateur::server
