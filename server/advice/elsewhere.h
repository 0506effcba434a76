#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "server/advice/evidence.h"

namespace secateur::tools {

// A label that all of a tool's callers have, so that the other hosts could do without the tool.
struct Elsewhere {
  std::string key;
  std::string value;
  // Of the hosts without that label.
  UseByHost others;
  int64_t cost_micros = 0;
};

// The most telling such label, if any is more than chance.
std::optional<Elsewhere> FindElsewhere(const UseByHost& by_host,
                                       const std::unordered_map<int64_t, Labels>& hosts,
                                       int64_t min_conversations);

}  // namespace secateur::tools
