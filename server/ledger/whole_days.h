#pragma once

#include <optional>
#include <vector>

#include "common/ledger/plan.h"

namespace secateur::server {

// A read, and the buckets that its rows go to.
struct Booking {
  ledger::Read read;
  // In place of each row's own time.
  std::optional<int64_t> add_at;
  // An earlier booking has put these rows' figures there too.
  std::optional<int64_t> subtract_at;
};

// The plan's reads, in fewer rows. A UTC day that two buckets share, as a day in any other zone
// does, goes whole to the one that has more of it, and only the other's hours are read and moved.
std::vector<Booking> ByWholeDays(const ledger::UsagePlan& plan);

}  // namespace secateur::server
