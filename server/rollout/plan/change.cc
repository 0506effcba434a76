#include "server/rollout/plan/change.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "common/rules/lists.h"

namespace secateur::rollout {
namespace {

// Each is a field's key and one of its entries.
using Facts = std::set<std::pair<std::string_view, std::string>>;

// All that a list says, apart from what it keeps.
Facts FactsOf(const v1::ToolList& list) {
  if (list.name().empty()) return {};
  Facts facts = {{"hosts", list.hosts()}, {"mode", rules::ModeText(list)}};
  for (const rules::ListField& field : rules::ListFields()) {
    if (field.kind == v1::LIST_FIELD_KIND_KEEP) continue;
    const std::vector<std::string> entries = field.Of(list);
    // An empty scope says something too: that the list is for all.
    if (entries.empty() && field.kind == v1::LIST_FIELD_KIND_SCOPE) facts.emplace(field.key, "");
    for (const std::string& entry : entries) facts.emplace(field.key, entry);
  }
  return facts;
}

std::set<std::string> Kept(const v1::ToolList& list) {
  return {list.keep().begin(), list.keep().end()};
}

template <typename Set>
Set Without(const Set& all, const Set& taken) {
  Set rest;
  std::ranges::set_difference(all, taken, std::inserter(rest, rest.end()));
  return rest;
}

Facts Added(Change change) { return Without(FactsOf(change.after), FactsOf(change.before)); }

}  // namespace

std::vector<std::string> OnlyAddsToKeep(const v1::ToolList& before, const v1::ToolList& after) {
  if (FactsOf(before) != FactsOf(after) || !Without(Kept(before), Kept(after)).empty()) return {};
  const std::set<std::string> added = Without(Kept(after), Kept(before));
  return {added.begin(), added.end()};
}

bool ReachesMore(Change change) {
  const auto& [before, after] = change;
  return before.hosts() != after.hosts() || rules::IsObserved(before) ||
         !std::ranges::equal(before.clients(), after.clients()) ||
         !std::ranges::equal(before.paths(), after.paths()) ||
         !Without(Kept(before), Kept(after)).empty();
}

bool Includes(const v1::ToolList& list, Change change) {
  return Without(Added(change), FactsOf(list)).empty() && !SameContents(list, change.before);
}

bool Repeats(Change earlier, Change next) {
  const Facts added = Added(earlier);
  if (added.empty()) return SameContents(earlier.after, next.after);
  return Without(added, FactsOf(next.after)).empty() &&
         !Without(added, FactsOf(next.before)).empty() &&
         Without(Kept(next.after), Kept(earlier.after)).empty();
}

}  // namespace secateur::rollout
