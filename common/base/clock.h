#pragma once

#include <functional>

#include <absl/time/time.h>

namespace secateur {

// Tells the wall-clock time, on any thread. Commands pass absl::Now; tests pass their own.
using Clock = std::function<absl::Time()>;

}  // namespace secateur
