#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/dialect/dialect.h"
#include "common/rules/tool_id.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

struct Pruned {
  std::string body;
  std::string_view dialect;
  // Why `body` is the original although a list might have applied; or empty.
  std::string_view fail_open;
  // Names of tools. `stayed` were on a list, but the request cannot do without them or they cost
  // nothing.
  std::vector<rules::ToolId> offered;
  std::vector<std::string> removed;
  std::vector<std::string> compacted;
  std::vector<std::string> stayed;
};

// One body as it is sent in a conversation that began under `lists`. With no dialect, the body's
// shape tells which it is.
Pruned Prune(std::string_view text, const Dialect* dialect, const v1::ListSet& lists);

}  // namespace secateur::agent
