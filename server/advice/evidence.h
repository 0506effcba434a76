#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "common/rules/selector.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::tools {

// What some hosts saw of a tool.
struct ToolUse {
  // In which the model saw it; silence in the others says nothing.
  int64_t conversations = 0;
  int64_t removed_conversations = 0;
  int64_t calls = 0;
  int64_t cost_micros = 0;
  int64_t equivalent_micros = 0;

  ToolUse& operator+=(const ToolUse& other);
};

struct ToolEvidence {
  std::set<std::string> clients;
  int64_t bytes = 0;
  int64_t tokens = 0;
  std::unordered_map<int64_t, ToolUse> by_host;
};

// The agents' tool rows, added up. Hosts go by number.
struct Evidence {
  // `host` is among `hosts`.
  void Add(int64_t host, const v1::ToolRow& row);

  std::unordered_map<int64_t, Labels> hosts;
  std::unordered_map<std::string, ToolEvidence> tools;
  // Unix seconds.
  int64_t first_day = INT64_MAX;
};

}  // namespace secateur::tools
