#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include <absl/time/time.h>

#include "agent/cache/bounded_map.h"

namespace secateur::agent {

// What the request path must know of each caller before it touches cache markers. Thread-safe.
class CallerSwitches {
 public:
  // The caller's upstream refused our markers, and took the request without them.
  void NoteRefusal(uint64_t caller, absl::Time now);
  bool Refuses(uint64_t caller, absl::Time now);

  // Whether the caller's conversations should open with the long lifetime.
  void PreferLongLifetime(uint64_t caller, bool prefer);
  // While this is false, no thread is given it.
  void AllowLongLifetime(bool allow);
  // A thread gets the long lifetime only when all of it must be written anyway, and then keeps it.
  // The provider does not say that a prefix which was written for the short one lasts longer once
  // it is marked anew.
  bool GivesLongLifetime(uint64_t caller, uint64_t thread, bool opening, absl::Time now);

 private:
  struct Caller {
    absl::Time refuses_until = absl::InfinitePast();
    bool prefers_long = false;
  };

  std::mutex mutex_;
  BoundedMap<Caller> callers_{2'000};
  // The start of each thread's last request, if that had the long lifetime.
  BoundedMap<std::optional<absl::Time>> long_threads_{10'000};
  bool allows_long_ = false;
};

}  // namespace secateur::agent
