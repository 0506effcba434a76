#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/rules/selector.h"
#include "common/sql/connection.h"

namespace secateur::server {

// What usage can be grouped by, each in order.
struct NamesInUse {
  std::vector<std::string> label_keys;
  std::vector<std::string> caller_names;
};

// Those of the hosts that match `selector`, or once did. Callers are booked by label set, so hosts
// that differ only in their names share them.
absl::StatusOr<NamesInUse> NamesInUseBy(sql::Connection& db, const Selector& selector);

}  // namespace secateur::server
