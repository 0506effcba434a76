#include "agent/conversation/earlier_edits.h"

#include <algorithm>
#include <set>

#include "common/base/hash.h"
#include "common/rules/list_history.h"

namespace secateur::agent {
namespace {

// A rollout makes two states of one change, and 20 changes must fit.
constexpr size_t kMostStates = 48;
// How many of the tools that a conversation called first may have been spared for it.
constexpr size_t kMostSparedCalls = 64;

uint64_t HashVerdicts(const rules::Judge& judge, std::span<const rules::ToolId> tools) {
  uint64_t hash = 0;
  for (const rules::ToolId& tool : tools) {
    const rules::Verdict verdict = judge.Of(tool);
    const rules::Rewrites& rewrites = verdict.rewrites;
    hash = Mix(hash, 8 * static_cast<uint64_t>(verdict.action) + 4 * rewrites.enums +
                         2 * rewrites.patterns + rewrites.schemas);
  }
  return hash;
}

// Judging a state takes time in proportion to its lists, and most changes concern other tools.
bool MayConcern(const v1::ListSetDelta& change, std::span<const rules::ToolId> tools) {
  std::vector<const v1::ToolList*> parts;
  for (const v1::ListDelta& delta : change.lists()) {
    if (delta.gone()) return true;
    parts.insert(parts.end(), {&delta.gained(), &delta.lost()});
  }
  return std::ranges::any_of(parts, [&](const v1::ToolList* part) {
    const rules::Judge judge(std::span(&part, 1), {.modes = rules::Modes::kAllEnforced});
    return !part->clients().empty() || !part->paths().empty() ||
           std::ranges::any_of(tools, [&](const rules::ToolId& tool) {
             return judge.Of(tool).reason != rules::Reason::kUnlisted;
           });
  });
}

// A conversation that was moved or adopted was spared the tools that it had called by then, and one
// whose first turn forced a tool was spared that. Each is some first part of its calls.
std::vector<NameSet> SparedSets(const Request& request) {
  std::vector<NameSet> sets;
  NameSet called;
  NameSet referenced;
  AddNames(request.referenced, referenced);
  for (const ToolCall& call : request.history.calls) {
    const rules::ToolId id = call.name.Id();
    if (called.size() == kMostSparedCalls || HasTool(called, id) || HasTool(referenced, id))
      continue;
    AddName(id.full(), called);
    sets.push_back(called);
  }
  return sets;
}

}  // namespace

std::vector<FrozenListsPtr> DistinctStates(const v1::Policy& policy, const rules::Scope& scope,
                                           const Request& request) {
  std::vector<rules::ToolId> tools;
  for (const Tool& tool : request.tools) tools.push_back(tool.name.Id());
  std::vector<FrozenListsPtr> states;
  std::set<uint64_t> seen;
  const auto consider = [&](const rules::Judge& judge) {
    if (states.size() == kMostStates || !seen.insert(HashVerdicts(judge, tools)).second) return;
    v1::ListSet lists;
    for (const v1::ToolList* list : judge.lists()) *lists.add_lists() = *list;
    states.push_back(Freeze(std::move(lists)));
  };
  consider(rules::Judge(policy.current().lists(), scope));
  rules::ListHistory history(policy);
  for (const v1::ListSetDelta& change : policy.history()) {
    history.Next();
    if (MayConcern(change, tools)) consider(rules::Judge(history.Lists(), scope));
  }
  // What this host has run itself, with its own lists as they then were.
  for (const v1::ListSet& lists : policy.earlier()) consider(rules::Judge(lists.lists(), scope));
  return states;
}

std::vector<EditSpec> EarlierEdits(std::span<const FrozenListsPtr> states, const Request& request,
                                   const rules::ToolId& loader, bool likely_deferred) {
  const EditSpec deferring = NewSpec(NoLists(), loader, Loading::kByReference, request);
  const EditSpec whole = NewSpec(NoLists(), NoEdit(request).loader, Loading::kNone, request);
  // It began before the client had a loader.
  EditSpec older = whole;
  older.loader = {};

  std::vector<EditSpec> plain;
  for (const EditSpec& kind : likely_deferred ? std::vector{deferring, whole, older}
                                              : std::vector{whole, older, deferring}) {
    for (const FrozenListsPtr& lists : states) {
      plain.push_back(kind);
      plain.back().lists = lists;
    }
  }
  std::vector<EditSpec> edits = {whole, older, NoEdit(request)};
  edits.insert(edits.end(), plain.begin(), plain.end());
  for (const NameSet& spared : SparedSets(request)) {
    for (EditSpec edit : plain) {
      for (const std::string& name : spared) AddName(name, edit.spared);
      edits.push_back(std::move(edit));
    }
  }
  return edits;
}

}  // namespace secateur::agent
