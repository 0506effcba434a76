#include "server/rollout/plan/change.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "common/base/text.h"
#include "common/rules/lists.h"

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

bool Names(const v1::ToolList& list, const google::protobuf::RepeatedPtrField<std::string>& entries,
           std::string_view client, std::string_view tool) {
  const auto is_client = [&](const std::string& name) { return EqualsIgnoringCase(name, client); };
  if (rules::IsObserved(list) || (!client.empty() && !list.clients().empty() &&
                                  std::ranges::none_of(list.clients(), is_client))) {
    return false;
  }
  // A tool in a namespace is reported as namespace__name, and also answers to the name alone.
  // Claude Code has such names, but no namespaces.
  const size_t separator = client == "claude-code" ? std::string_view::npos : tool.rfind("__");
  const rules::ToolName name(
      tool, separator == std::string_view::npos ? tool : tool.substr(separator + 2));
  return std::ranges::any_of(entries,
                             [&](const std::string& entry) { return rules::Matches(entry, name); });
}

}  // namespace

bool Removes(const v1::ToolList& list, std::string_view client, std::string_view tool) {
  return Names(list, list.remove(), client, tool) && !Keeps(list, client, tool);
}

bool Keeps(const v1::ToolList& list, std::string_view client, std::string_view tool) {
  return Names(list, list.keep(), client, tool);
}

bool SameContents(const v1::ToolList& a, const v1::ToolList& b) {
  return FactsOf(a) == FactsOf(b) && Kept(a) == Kept(b);
}

std::vector<std::string> OnlyAddsToKeep(const v1::ToolList& before, const v1::ToolList& after) {
  if (FactsOf(before) != FactsOf(after) || !Without(Kept(before), Kept(after)).empty()) return {};
  const Facts added = Without(Kept(after), Kept(before));
  return {added.begin(), added.end()};
}

bool Repeats(Change earlier, Change next) {
  const Facts added = Without(FactsOf(earlier.after), FactsOf(earlier.before));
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
