#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/time/time.h>

#include "common/rules/selector.h"
#include "common/sql/connection.h"

namespace secateur::server {

// Hosts that have the same labels but for their names. A large fleet has few such groups.
struct HostGroup {
  // As Host::labels, of its first host.
  Labels labels;
  // Each a Host::number.
  std::vector<int64_t> hosts;
};

// The hosts that were last seen at `since` or later, in groups such that each of the selectors
// matches all of a group or none of it.
absl::StatusOr<std::vector<HostGroup>> GroupHosts(sql::Connection& db, absl::Time since,
                                                  std::span<const Selector> selectors);

}  // namespace secateur::server
