#include "server/advice/coverage.h"

#include <unordered_map>
#include <vector>

#include "server/advice/reported_name.h"

namespace secateur::tools {
namespace {

// At most one is set.
struct Fate {
  const v1::ToolList* removed_by = nullptr;
  const v1::ToolList* kept_by = nullptr;
};

// A tool that several clients offer is kept if any keeps it, and removed if all lose it.
Fate FateOf(const Lists& lists, const std::string& name, const ToolEvidence& tool) {
  for (const std::string& client : tool.clients) {
    if (const v1::ToolList* list = KeptBy(lists, client, name)) return {.kept_by = list};
  }
  Fate fate;
  for (const std::string& client : tool.clients) {
    fate.removed_by = RemovedBy(lists, client, name);
    if (fate.removed_by == nullptr) break;
  }
  return fate;
}

// Many hosts have the same lists, and are judged together.
struct Groups {
  Groups(std::span<const v1::ToolList> lists, const Evidence& evidence) {
    std::vector<Selector> selectors;
    for (const v1::ToolList& list : lists) {
      selectors.push_back(Selector::Parse(list.hosts()).value_or(Selector()));
    }
    for (const auto& [host, labels] : evidence.hosts) {
      Lists own;
      for (size_t i = 0; i < lists.size(); ++i) {
        if (selectors[i].Matches(labels)) own.push_back(&lists[i]);
      }
      of_host[host] = &*distinct.insert(std::move(own)).first;
    }
  }

  std::set<Lists> distinct;
  std::unordered_map<int64_t, const Lists*> of_host;
};

Coverage Apply(const Groups& groups, const std::string& name, ToolEvidence& tool) {
  std::map<const Lists*, Fate> fates;
  Coverage coverage;
  bool still_removable = false;
  for (const auto& [host, seen] : tool.by_host) {
    const Lists* lists = groups.of_host.at(host);
    if (fates.contains(lists)) continue;
    const Fate fate = fates[lists] = FateOf(*lists, name, tool);
    if (fate.removed_by != nullptr) coverage.removed_by.insert(fate.removed_by->name());
    if (fate.kept_by != nullptr) coverage.kept_by.insert(fate.kept_by->name());
    still_removable |= fate.removed_by == nullptr && fate.kept_by == nullptr;
  }
  for (auto& [host, seen] : tool.by_host) {
    const Fate& fate = fates.at(groups.of_host.at(host));
    if (fate.removed_by != nullptr || (fate.kept_by != nullptr && still_removable)) {
      seen.cost_micros = seen.equivalent_micros = 0;
    }
  }
  if (!coverage.kept_by.empty()) coverage.removed_by.clear();
  return still_removable ? Coverage() : coverage;
}

}  // namespace

std::map<std::string, Coverage> ApplyLists(std::span<const v1::ToolList> lists,
                                           Evidence& evidence) {
  const Groups groups(lists, evidence);
  std::map<std::string, Coverage> coverages;
  for (auto& [name, tool] : evidence.tools) coverages[name] = Apply(groups, name, tool);
  return coverages;
}

}  // namespace secateur::tools
