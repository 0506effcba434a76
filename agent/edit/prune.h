#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/dialect/dialect.h"
#include "agent/exchange/fail_open.h"
#include "common/rules/tool_id.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

struct Pruned {
  std::string body;
  std::string_view dialect;
  // Why `body` is the original although a list might have applied.
  FailOpen fail_open = FailOpen::kNone;
  // Names of tools. `stayed` were on a list, but the request cannot do without them or they cost
  // nothing.
  std::vector<rules::ToolId> offered;
  std::vector<std::string> removed;
  std::vector<std::string> deferred;
  std::vector<std::string> compacted;
  std::vector<std::string> stayed;
  // A list defers tools, but the request has no loader, or its model no safe way of loading.
  bool could_not_defer = false;
};

// One body as it is sent in a conversation that began under `lists`. With no dialect, the body's
// shape tells which it is. It is taken to go to an upstream that defers as its vendor's own does.
Pruned Prune(std::string_view text, const Dialect* dialect, const v1::ListSet& lists,
             std::string_view model_in_path = "", std::string_view host = "");

}  // namespace secateur::agent
