#include "agent/edit/splice.h"

#include <algorithm>

namespace secateur::agent {
namespace {

// For each container, the items that go.
using Doomed = std::vector<std::vector<json::Value>>;

void Defer(json::Value entry, json::Edits& edits) {
  if (const json::Value flag = entry["defer_loading"]) {
    edits.Replace(flag.Raw(), "true");
  } else {
    edits.Append(entry, kDeferMember);
  }
  // A deferred tool may not hold a breakpoint.
  if (const json::Value breakpoint = entry["cache_control"]) edits.Erase(entry, {&breakpoint, 1});
}

// A breakpoint that leaves the prompt goes to the last tool before it that stays, unless that has
// one: long lifetimes must come first, so the earlier one is the right one to keep.
void MoveBreakpoints(const Request& request, const Plan& plan, json::Edits& edits) {
  json::Value heir;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    if (InPrompt(tool, plan.actions[i])) {
      heir = tool.entry;
      continue;
    }
    const json::Value breakpoint = tool.entry["cache_control"];
    if (tool.deferred || !breakpoint.IsObject() || heir.Members().empty()) continue;
    if (const json::Value own = heir["cache_control"]; !own) {
      edits.Append(heir, json::ItemSpan(tool.entry, breakpoint));
    } else if (own.IsNull()) {
      edits.Replace(own.Raw(), std::string(breakpoint.Raw()));
    }
    heir = {};
  }
}

// A cache point needs a tool between it and the one before.
void DropStrandedCachePoints(const Request& request, const Plan& plan, Doomed& doomed) {
  size_t from = 0;
  for (const CachePoint& point : request.cache_points) {
    const std::span before(plan.actions.data() + from, point.tools_before - from);
    if (!before.empty() && std::ranges::count(before, Action::kRemove) == std::ssize(before)) {
      doomed[point.container].push_back(point.entry);
    }
    from = point.tools_before;
  }
}

bool AllRemoved(const Request& request, const Plan& plan, Family family) {
  bool any = false;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    if (request.tools[i].family != family) continue;
    if (plan.actions[i] != Action::kRemove) return false;
    any = true;
  }
  return any;
}

}  // namespace

bool Splice(const Request& request, const Plan& plan, json::Edits& edits) {
  for (const CutTool& tool : plan.cut->tools) {
    if (tool.action != rules::Action::kCompact) continue;
    // The tail stays, so that a breakpoint can still be appended.
    const json::Value entry = request.tools[tool.index].entry;
    const size_t tail = json::ObjectTail(entry).size();
    edits.ReplaceWithBorrowed(
        entry.Raw().substr(0, entry.Raw().size() - tail),
        std::string_view(tool.compacted).substr(0, tool.compacted.size() - tail));
  }

  Doomed doomed(request.containers.size());
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    if (plan.actions[i] == Action::kRemove) doomed[tool.container].push_back(tool.entry);
    if (plan.actions[i] == Action::kDefer) Defer(tool.entry, edits);
  }
  MoveBreakpoints(request, plan, edits);
  DropStrandedCachePoints(request, plan, doomed);

  bool outside = false;
  for (const Dependent& dependent : request.dependents) {
    if (!AllRemoved(request, plan, dependent.family)) continue;
    doomed[dependent.container].push_back(dependent.item);
    outside = true;
  }
  // A container comes after the one that holds it, so going backwards empties the inner ones first.
  for (size_t i = request.containers.size(); i-- > 0;) {
    const ToolContainer& container = request.containers[i];
    if (doomed[i].empty()) continue;
    if (container.holder && doomed[i].size() == container.value.Size()) {
      doomed[container.parent].push_back(container.holder);
      outside |= std::ranges::count(request.tool_arrays, container.value) > 0;
    } else {
      edits.Erase(container.value, doomed[i]);
    }
  }
  return outside;
}

}  // namespace secateur::agent
