#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "agent/dialect/request.h"
#include "agent/edit/cut.h"
#include "agent/edit/frozen_lists.h"

namespace secateur::agent {

// Equal for requests that offer the same tools in the same bytes.
uint64_t HashTools(const Request& request);
std::vector<OfferedTool> OfferedTools(const Request& request);

// What a request and its conversation need, whatever the lists say. Names are sorted and distinct.
struct RequiredTools {
  // Stay as they are.
  std::vector<std::string> spared;
  // Stay, but deferred: that does not change the prompt that earlier turns had.
  std::vector<std::string> referenced;
  bool needs_a_tool = false;

  void Spare(std::span<const Name> names);
  uint64_t Hash() const;
};

// What the request itself needs, beside the tools that its conversation has `spared`.
RequiredTools RequiredBy(const Request& request, std::vector<std::string> spared = {});

enum class Action : uint8_t { kKeep, kRemove, kDefer, kCompact };

// Whether the tool is among those that open the prompt, once `action` is taken.
inline bool InPrompt(const Tool& tool, Action action) {
  return !tool.deferred && (action == Action::kKeep || action == Action::kCompact);
}

struct Plan {
  // One for each of the request's tools.
  std::vector<Action> actions;
  // Null if every tool is kept as it is.
  std::shared_ptr<const Cut> cut;
  // The tools that only a demand kept, sorted.
  std::vector<std::string> spared;
};

Plan Decide(const Request& request, const FrozenLists& edition, const RequiredTools& needs);

}  // namespace secateur::agent
