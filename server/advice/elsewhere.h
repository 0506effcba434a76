#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/advice/evidence.h"

namespace secateur::tools {

// A label that all of a tool's callers have, so that the other hosts could do without the tool.
struct Elsewhere {
  std::string key;
  std::string value;
  // Of the hosts without that label.
  UseByGroup others;
  int64_t cost_micros = 0;
  int64_t equivalent_micros = 0;
};

// The most telling such label, if any is more than chance.
std::optional<Elsewhere> FindElsewhere(const UseByGroup& by_group,
                                       const std::vector<Labels>& groups,
                                       int64_t min_conversations);

}  // namespace secateur::tools
