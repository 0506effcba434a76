#include "agent/cache/callers.h"

#include "agent/cache/lifetimes.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kRefusalRemembered = absl::Hours(24);

}  // namespace

void CallerSwitches::NoteRefusal(uint64_t caller, absl::Time now) {
  const std::lock_guard lock(mutex_);
  callers_[caller].refuses_until = now + kRefusalRemembered;
}

bool CallerSwitches::Refuses(uint64_t caller, absl::Time now) {
  const std::lock_guard lock(mutex_);
  return callers_[caller].refuses_until > now;
}

void CallerSwitches::PreferLongLifetime(uint64_t caller, bool prefer) {
  const std::lock_guard lock(mutex_);
  callers_[caller].prefers_long = prefer;
}

void CallerSwitches::AllowLongLifetime(bool allow) {
  const std::lock_guard lock(mutex_);
  allows_long_ = allow;
}

bool CallerSwitches::GivesLongLifetime(uint64_t caller, uint64_t thread, bool opening,
                                       absl::Time now) {
  const std::lock_guard lock(mutex_);
  std::optional<absl::Time>& last = long_threads_[thread];
  const bool is_cold = opening || (last && *last + kLongLifetime < now);
  const bool gives = allows_long_ && (is_cold ? callers_[caller].prefers_long : last.has_value());
  last = gives ? std::optional(now) : std::nullopt;
  return gives;
}

}  // namespace secateur::agent
