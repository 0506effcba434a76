#pragma once

#include <algorithm>
#include <cstdint>

#include <absl/time/time.h>

namespace secateur::server {

// A budget that refills at a steady rate. It may be overdrawn, since a cost is known only after.
class TokenBucket {
 public:
  constexpr TokenBucket(int64_t burst, int64_t refill, absl::Duration period)
      : burst_(burst), refill_(refill), period_(period) {}

  void Spend(int64_t amount, absl::Time now) {
    full_at_ = std::max(full_at_, now) + TimeFor(amount);
  }

  // How long until it is no longer overdrawn.
  absl::Duration Wait(absl::Time now) const {
    return std::max(absl::ZeroDuration(), full_at_ - now - TimeFor(burst_));
  }

  bool IsFull(absl::Time now) const { return full_at_ <= now; }

 private:
  absl::Duration TimeFor(int64_t amount) const { return period_ * amount / refill_; }

  int64_t burst_;
  int64_t refill_;
  absl::Duration period_;
  absl::Time full_at_ = absl::InfinitePast();
};

}  // namespace secateur::server
