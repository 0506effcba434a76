#include "server/rollout/plan/change.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "common/rules/lists.h"
#include "server/advice/reported_name.h"

namespace secateur::rollout {
namespace {

using Facts = std::set<std::string>;

// All that a list says, apart from what it keeps, as words whose order does not matter.
Facts FactsOf(const v1::ToolList& list) {
  if (list.name().empty()) return {};
  Facts facts = {"hosts " + list.hosts(), rules::IsObserved(list) ? "observe" : "enforce"};
  const auto add = [&](const std::string& field, const auto& entries) {
    if (entries.empty() && (field == "clients " || field == "paths ")) facts.insert(field);
    for (const std::string& entry : entries) facts.insert(field + entry);
  };
  add("clients ", list.clients());
  add("paths ", list.paths());
  add("remove ", list.remove());
  add("enums ", list.compact().enums());
  add("patterns ", list.compact().patterns());
  return facts;
}

Facts Kept(const v1::ToolList& list) { return {list.keep().begin(), list.keep().end()}; }

Facts Without(const Facts& all, const Facts& taken) {
  Facts rest;
  std::ranges::set_difference(all, taken, std::inserter(rest, rest.end()));
  return rest;
}

Facts Added(Change change) { return Without(FactsOf(change.after), FactsOf(change.before)); }

}  // namespace

bool SameContents(const v1::ToolList& a, const v1::ToolList& b) {
  return FactsOf(a) == FactsOf(b) && Kept(a) == Kept(b);
}

std::vector<std::string> OnlyAddsToKeep(const v1::ToolList& before, const v1::ToolList& after) {
  if (FactsOf(before) != FactsOf(after) || !Without(Kept(before), Kept(after)).empty()) return {};
  const Facts added = Without(Kept(after), Kept(before));
  return {added.begin(), added.end()};
}

bool ChangeRemoves(Change change, std::string_view tool) {
  const bool same_reach = change.before.hosts() == change.after.hosts() &&
                          std::ranges::equal(change.before.clients(), change.after.clients()) &&
                          std::ranges::equal(change.before.paths(), change.after.paths());
  return tools::Removes(change.after, "", tool) &&
         !(same_reach && tools::Removes(change.before, "", tool));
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

v1::ListPatch WholePatch(const v1::ToolList& list) {
  v1::ListPatch patch;
  patch.set_name(list.name());
  patch.set_hosts(list.hosts());
  patch.set_mode(rules::IsObserved(list) ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
  *patch.mutable_clients()->mutable_names() = list.clients();
  *patch.mutable_remove()->mutable_names() = list.remove();
  *patch.mutable_keep()->mutable_names() = list.keep();
  *patch.mutable_paths()->mutable_names() = list.paths();
  *patch.mutable_compact() = list.compact();
  return patch;
}

}  // namespace secateur::rollout
