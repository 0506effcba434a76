#include "server/advice/impact.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "common/rules/audience.h"
#include "common/rules/lists.h"

namespace secateur::tools {
namespace {

// What an agent reports once it has no room for another name.
constexpr std::string_view kOtherTools = "(other)";

template <typename Row>
ReportedTool FromRow(const Row& row) {
  ReportedTool tool{.client = row.client(), .name = row.tool()};
  if (row.has_tool_namespace()) tool.space = row.tool_namespace();
  return tool;
}

void AddIfAny(const v1::ToolList& list, Lists& lists) {
  if (!list.name().empty()) lists.push_back(&list);
}

Lists Alone(const v1::ToolList& list, Lists others = {}) {
  AddIfAny(list, others);
  return others;
}

}  // namespace

ReportedTool ReportedTool::Of(const v1::ToolRow& row) { return FromRow(row); }
ReportedTool ReportedTool::Of(const v1::ToolCalls& calls) { return FromRow(calls); }

std::vector<rules::ToolId> ReadingsOf(const ReportedTool& tool) {
  if (tool.space) return {rules::ToolId::FromFullName(tool.name, *tool.space)};
  std::vector<rules::ToolId> readings = {rules::ToolId(tool.name)};
  // Claude Code has names with `__`, but its API has no namespaces.
  if (rules::FamilyOf(tool.client) == "claude-code") return readings;
  const rules::ToolId guess = rules::ToolId::GuessFromFullName(tool.name);
  if (guess != readings.front()) readings.push_back(guess);
  return readings;
}

Selector HostsOf(const v1::ToolList& list) {
  return Selector::Parse(rules::HostTerms(list.hosts())).value_or(Selector());
}

HostJudges::HostJudges(Lists lists) : lists_(std::move(lists)) {
  std::set<std::string> paths = {""};
  for (const v1::ToolList* list : lists_) {
    selectors_.push_back(HostsOf(*list));
    paths.insert(list->paths().begin(), list->paths().end());
  }
  paths_.assign(paths.begin(), paths.end());
}

size_t HostJudges::GroupOf(const Labels* host) {
  Lists own;
  for (size_t i = 0; i < lists_.size(); ++i) {
    if (host == nullptr || selectors_[i].Matches(*host)) own.push_back(lists_[i]);
  }
  const auto [known, added] = numbers_.try_emplace(std::move(own), groups_.size());
  if (added) groups_.push_back(&known->first);
  return known->second;
}

const rules::Judge& HostJudges::For(size_t group, const std::string& client,
                                    const std::optional<std::string>& path) {
  return judges_
      .try_emplace({group, client, path}, std::span(*groups_[group]),
                   rules::Scope{.client = client, .path = path})
      .first->second;
}

Impact::Impact(const FleetLists& fleet, std::span<const Change> changes) {
  everything_.set_name("*");
  everything_.add_remove("*");
  // HostJudges points into itself, so it must not be copied.
  alone_.reserve(2 * changes.size());
  together_.reserve(2);
  const v1::ToolList none;
  for (const Change& change : changes) {
    changes_.emplace(change.name(), change);
    // With another selector, some host may meet either version with nothing on the other side.
    const bool same_hosts = change.before.hosts() == change.after.hosts();
    alone_.emplace_back(Alone(same_hosts ? change.before : none), Alone(change.after));
    if (change.before.keep().empty()) continue;
    alone_.emplace_back(Alone(change.before, {&everything_}),
                        Alone(same_hosts ? change.after : none, {&everything_}));
  }

  std::map<std::string_view, const v1::ToolList*> others;
  for (const std::vector<v1::ToolList>* layer : {&fleet.in_force, &fleet.staged}) {
    bool differs = together_.empty();
    for (const v1::ToolList& list : *layer) {
      // What a list does for some callers says nothing of a call by another.
      if (changes_.contains(list.name()) || !rules::CallerTerms(list.hosts()).empty()) continue;
      others[list.name()] = &list;
      differs = true;
    }
    if (!differs) continue;
    Lists before;
    for (const auto& [name, list] : others) before.push_back(list);
    Lists after = before;
    for (const Change& change : changes) {
      const std::string callers = rules::CallerTerms(change.before.hosts());
      if (callers.empty() || callers == rules::CallerTerms(change.after.hosts())) {
        AddIfAny(change.before, before);
      }
      AddIfAny(change.after, after);
    }
    together_.emplace_back(std::move(before), std::move(after));
  }
}

// 0.1.0 reported each byte that is not ASCII as `?`. Such a name, and "(other)", may be any tool
// that a changed list names.
std::vector<rules::ToolId> Impact::Candidates(const ReportedTool& tool) const {
  std::vector<rules::ToolId> candidates = ReadingsOf(tool);
  const bool unnamed = tool.name == kOtherTools;
  if (!unnamed && (tool.space || tool.name.find('?') == std::string::npos)) return candidates;
  for (const auto& [name, change] : changes_) {
    for (const auto* entries : {&change.after.remove(), &change.before.keep()}) {
      for (const std::string& entry : *entries) {
        if (unnamed || GlobMatches(tool.name, entry)) candidates.emplace_back(entry);
      }
    }
  }
  return candidates;
}

const std::optional<std::string>& Impact::Compare(Comparison& lists, rules::Action action,
                                                  const ReportedTool& tool, const Labels* before,
                                                  const Labels* after) const {
  const size_t old_group = lists.before.GroupOf(before);
  const size_t new_group = lists.after.GroupOf(after);
  const auto [answer, added] = lists.answers.try_emplace({action, old_group, new_group, tool});
  if (!added) return answer->second;
  std::set<std::string> paths(lists.before.paths().begin(), lists.before.paths().end());
  paths.insert(lists.after.paths().begin(), lists.after.paths().end());
  const std::vector<rules::ToolId> candidates = Candidates(tool);
  for (const std::string& client :
       tool.client.empty() ? rules::ClientNames() : std::span(&tool.client, 1)) {
    for (const std::string& path : paths) {
      for (const rules::ToolId& id : candidates) {
        const rules::Verdict now = lists.after.For(new_group, client, path).Of(id);
        if (now.action != action) continue;
        const rules::Verdict was = lists.before.For(old_group, client, path).Of(id);
        if (was.action >= action) continue;
        const bool lost_keep = was.action == rules::Action::kKeep && was.list != nullptr &&
                               changes_.contains(was.list->name()) &&
                               !changes_.contains(now.list->name());
        return answer->second = (lost_keep ? was : now).list->name();
      }
    }
  }
  return answer->second;
}

bool Impact::MayTake(rules::Action action, const ReportedTool& tool) {
  return std::ranges::any_of(alone_, [&](Comparison& lists) {
    return Compare(lists, action, tool, nullptr, nullptr).has_value();
  });
}

std::optional<std::string> Impact::Takes(rules::Action action, const ReportedTool& tool,
                                         const Labels& before, const Labels& after) {
  for (Comparison& lists : together_) {
    if (const auto& list = Compare(lists, action, tool, &before, &after)) return list;
  }
  return std::nullopt;
}

}  // namespace secateur::tools
