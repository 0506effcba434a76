#include "common/base/trusted_time.h"

#include <algorithm>
#include <cstdint>
#include <sstream>

#include <fmt/format.h>

namespace secateur {

TrustedTime TrustedTime::Parse(std::string_view text) {
  std::istringstream fields{std::string(text)};
  int64_t trusted = 0;
  int64_t candidate = 0;
  int64_t held = 0;
  int64_t last_reading = 0;
  TrustedTime time;
  if (!(fields >> trusted >> candidate >> held >> last_reading)) return time;
  time.trusted_ = absl::FromUnixSeconds(trusted);
  time.candidate_ = absl::FromUnixSeconds(candidate);
  time.held_ = absl::Seconds(held);
  time.last_reading_ = absl::FromUnixSeconds(last_reading);
  return time;
}

std::string TrustedTime::ToString() const {
  return fmt::format("{} {} {} {}", absl::ToUnixSeconds(trusted_), absl::ToUnixSeconds(candidate_),
                     absl::ToInt64Seconds(held_), absl::ToUnixSeconds(last_reading_));
}

void TrustedTime::Observe(absl::Time now, absl::Duration ran) {
  if (empty()) trusted_ = now;
  const absl::Duration passed = std::max(std::min(now - last_reading_, ran), absl::ZeroDuration());
  last_reading_ = now;
  trusted_ += passed;
  candidate_ += passed;
  held_ += passed;
  // The clock bears the candidate out if it is still there, or has jumped further the same way.
  const bool is_borne_out = candidate_ > trusted_
                                ? now >= candidate_ - kSlack
                                : candidate_ < trusted_ && now <= candidate_ + kSlack;
  if (is_borne_out && held_ < kProbation && absl::AbsDuration(now - trusted_) > kSlack) return;
  if (is_borne_out && held_ >= kProbation) trusted_ = candidate_;
  if (absl::AbsDuration(now - trusted_) <= kSlack) trusted_ = now;
  candidate_ = now;
  held_ = absl::ZeroDuration();
}

absl::Time TrustedTime::AtMost(absl::Time now) const { return std::min(trusted_, now); }

bool TrustedTime::Prefers(absl::Time other, absl::Time now) const {
  return !empty() && absl::AbsDuration(other - now) > kSlack &&
         absl::AbsDuration(other - trusted_) < absl::AbsDuration(now - trusted_);
}

}  // namespace secateur
