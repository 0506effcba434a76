#include "agent/edit/splice.h"

#include <algorithm>
#include <utility>

#include "common/json/scratch.h"

namespace secateur::agent {
namespace {

// For each container, the items that go.
using Doomed = std::vector<std::vector<json::Value>>;

void Hide(json::Value entry, json::Edits& edits) {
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
// Returns the breakpoint that falls to our loader, which stands before all tools.
std::string_view MoveBreakpoints(const Request& request, const Plan& plan, json::Edits& edits) {
  json::Value heir;
  bool loader_inherits = !plan.loader.empty();
  std::string_view loaders;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    if (InPrompt(tool, plan.placements[i])) {
      heir = tool.entry;
      loader_inherits = false;
      continue;
    }
    const json::Value breakpoint = tool.entry["cache_control"];
    if (tool.deferred || !breakpoint.IsObject()) continue;
    if (std::exchange(loader_inherits, false)) loaders = json::ItemSpan(tool.entry, breakpoint);
    if (heir.Members().empty()) continue;
    if (const json::Value own = heir["cache_control"]; !own) {
      edits.Append(heir, json::ItemSpan(tool.entry, breakpoint));
    } else if (own.IsNull()) {
      edits.Replace(own.Raw(), std::string(breakpoint.Raw()));
    }
    heir = {};
  }
  return loaders;
}

// A cache point needs a tool between it and the one before.
void DropStrandedCachePoints(const Request& request, const Plan& plan, Doomed& doomed) {
  size_t from = 0;
  for (const CachePoint& point : request.cache_points) {
    const std::span before(plan.placements.data() + from, point.tools_before - from);
    const bool follows_loader = from == 0 && !plan.loader.empty();
    if (!follows_loader && !before.empty() &&
        std::ranges::count(before, Placement::kGoes) == std::ssize(before)) {
      doomed[point.container].push_back(point.entry);
    }
    from = point.tools_before;
  }
}

void InsertLoader(json::Value array, std::string_view loader, std::string_view breakpoint,
                  bool alone, json::Edits& edits) {
  const std::string_view at = (*array.Elements().begin()).Raw().substr(0, 0);
  edits.ReplaceWithBorrowed(at, loader.substr(0, loader.size() - 1));
  if (!breakpoint.empty()) edits.Replace(at, std::string(",").append(breakpoint));
  edits.ReplaceWithBorrowed(at, alone ? "}" : "},");
}

bool AllRemoved(const Request& request, const Plan& plan, Family family) {
  if (!plan.loader.empty()) return false;
  bool any = false;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    if (request.tools[i].family != family) continue;
    if (plan.placements[i] != Placement::kGoes) return false;
    any = true;
  }
  return any;
}

}  // namespace

std::string Hidden(std::string_view entry) {
  json::Scratch document;
  json::Edits edits(entry);
  Hide(document->Parse(entry), edits);
  return edits.Apply();
}

bool EmptiesAFamily(const Request& request, const Plan& plan) {
  return AllRemoved(request, plan, Family::kMain) || AllRemoved(request, plan, Family::kOther);
}

bool SpliceTools(const Request& request, const Plan& plan, json::Edits& edits) {
  if (!plan.array.empty()) {
    edits.ReplaceWithBorrowed(request.tool_arrays[0].Raw(), plan.array);
    return false;
  }
  Doomed doomed(request.containers.size());
  auto rewritten = plan.rewritten.begin();
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    const bool is_rewritten = rewritten != plan.rewritten.end() && rewritten->first == i;
    if (plan.placements[i] == Placement::kGoes) {
      doomed[tool.container].push_back(tool.entry);
    } else if (is_rewritten) {
      // The tail stays, so that a breakpoint can still be appended.
      const std::string_view old = tool.entry.Raw();
      const std::string_view made = rewritten->second;
      const size_t tail =
          plan.placements[i] == Placement::kStays ? json::ObjectTail(tool.entry).size() : 0;
      edits.ReplaceWithBorrowed(old.substr(0, old.size() - tail),
                                made.substr(0, made.size() - tail));
    } else if (plan.placements[i] == Placement::kHidden) {
      Hide(tool.entry, edits);
    }
    if (is_rewritten) ++rewritten;
  }
  const std::string_view loaders_breakpoint = MoveBreakpoints(request, plan, edits);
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
    const bool gets_loader = i == request.front && !plan.loader.empty();
    if (doomed[i].empty() && !gets_loader) continue;
    const bool emptied = doomed[i].size() == container.value.Size();
    if (gets_loader) InsertLoader(container.value, plan.loader, loaders_breakpoint, emptied, edits);
    if (container.holder && emptied && !gets_loader) {
      doomed[container.parent].push_back(container.holder);
      outside |= std::ranges::count(request.tool_arrays, container.value) > 0;
    } else {
      edits.Erase(container.value, doomed[i]);
    }
  }
  return outside;
}

}  // namespace secateur::agent
