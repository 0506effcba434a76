#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/accounting/bill.h"
#include "agent/accounting/sizes.h"
#include "agent/accounting/tool_use.h"
#include "agent/accounting/valuation.h"
#include "agent/pipeline/record.h"

namespace secateur::agent {

// One request on its way into the books.
struct Entry {
  const RequestRecord& record;
  // Null if it has no manifest.
  const std::shared_ptr<const ToolSizes>& sizes;
  const ToolUse& use;
  const Valuation& value;
  const std::vector<BillLine>& bill;
  // The record's, as Names admits them.
  const std::string& model;
  const std::string& client;
  // Unix seconds: when it ended.
  int64_t time;

  bool Pruned() const { return sizes && record.applied; }
  bool Projected() const { return sizes && record.projected; }
};

// The list that a request and its spend are booked to: the first by name. Its name is empty if none
// is enforced.
inline const ListRevision& FirstEnforced(const RequestRecord& record) {
  static const ListRevision kNone;
  return record.lists->empty() || record.lists->front().observed ? kNone : record.lists->front();
}

}  // namespace secateur::agent
