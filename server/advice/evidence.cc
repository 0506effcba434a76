#include "server/advice/evidence.h"

#include <algorithm>

namespace secateur::tools {

ToolUse& ToolUse::operator+=(const ToolUse& other) {
  conversations += other.conversations;
  removed_conversations += other.removed_conversations;
  calls += other.calls;
  cost_micros += other.cost_micros;
  equivalent_micros += other.equivalent_micros;
  return *this;
}

void Evidence::Add(int64_t host, const v1::ToolRow& row) {
  first_day = std::min(first_day, row.day());
  ToolEvidence& tool = tools[row.tool()];
  tool.clients.insert(row.client());
  tool.bytes = std::max(tool.bytes, row.bytes());
  tool.tokens = std::max(tool.tokens, row.tokens());
  tool.by_host[host] +=
      {row.conversations() - row.removed_conversations(), row.removed_conversations(), row.calls(),
       row.cost_micros(), row.equivalent_cost_micros()};
}

}  // namespace secateur::tools
