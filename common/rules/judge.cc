#include "common/rules/judge.h"

#include <algorithm>
#include <array>
#include <map>

#include "common/base/text.h"
#include "common/rules/audience.h"
#include "common/rules/lists.h"
#include "common/rules/protected_tools.h"

namespace secateur::rules {
namespace {

constexpr uint32_t kNoEntry = UINT32_MAX;

bool IsForHost(const v1::ToolList& list, const Labels& host) {
  // Only valid selectors are stored.
  return list.hosts().empty() ||
         Selector::Parse(HostTerms(list.hosts())).value_or(Selector()).Matches(host);
}

bool IsForClient(const v1::ToolList& list, std::string_view client) {
  return list.clients().empty() ||
         std::ranges::any_of(list.clients(), [&](const std::string& name) {
           return EqualsIgnoringCase(name, client) || EqualsIgnoringCase(name, FamilyOf(client));
         });
}

std::vector<const v1::ToolList*> WithASay(std::span<const v1::ToolList* const> lists,
                                          const Scope& scope) {
  // A host's own list has revision 0, and is no revision of a fleet's list of the same name.
  std::map<std::pair<std::string_view, bool>, const v1::ToolList*> latest;
  for (const v1::ToolList* list : lists) {
    if (scope.modes == Modes::kAsTheyAre && IsObserved(*list)) continue;
    const v1::ToolList*& known = latest[{list->name(), list->revision() == 0}];
    if (known == nullptr || known->revision() <= list->revision()) known = list;
  }
  std::vector<const v1::ToolList*> chosen;
  for (const auto& [name, list] : latest) {
    if (Applies(*list, scope)) chosen.push_back(list);
  }
  return chosen;
}

}  // namespace

std::string_view PastTense(Action action) {
  constexpr std::string_view kWords[] = {"kept", "compacted", "deferred", "removed"};
  return kWords[static_cast<size_t>(action)];
}

bool Applies(const v1::ToolList& list, const Scope& scope) {
  return (!scope.client || IsForClient(list, *scope.client)) &&
         (!scope.path || list.paths().empty() || NamesPath(list, *scope.path)) &&
         (scope.host == nullptr || IsForHost(list, *scope.host));
}

Judge::Judge(const google::protobuf::RepeatedPtrField<v1::ToolList>& lists, const Scope& scope)
    : Judge(std::span(lists.data(), lists.size()), scope) {}

Judge::Judge(std::span<const v1::ToolList* const> lists, const Scope& scope)
    : lists_(WithASay(lists, scope)) {
  for (const v1::ToolList* list : lists_) {
    const auto add = [&](Field field, const auto& entries) {
      for (const std::string& entry : entries) {
        index_.Add(entry, static_cast<uint32_t>(entries_.size()));
        entries_.push_back({field, list, entry});
      }
    };
    add(kKeep, list->keep());
    add(kRemove, list->remove());
    add(kDefer, list->defer());
    add(kEnums, list->compact().enums());
    add(kPatterns, list->compact().patterns());
    add(kSchemas, list->compact().schemas());
  }
}

Verdict Judge::Of(const ToolId& tool) const {
  std::array<uint32_t, kFieldCount> first{};
  first.fill(kNoEntry);
  const auto note = [&](uint32_t id) {
    uint32_t& known = first[entries_[id].field];
    known = std::min(known, id);
  };
  index_.Find(tool.full(), note);
  if (!tool.space().empty()) index_.Find(tool.name(), note);

  const auto has = [&](Field field) { return first[field] != kNoEntry; };
  const auto by = [&](uint32_t id, Action action, Reason reason = Reason::kListed) {
    return Verdict{action, reason, entries_[id].list, entries_[id].text};
  };
  if (has(kKeep)) return by(first[kKeep], Action::kKeep);
  const uint32_t asked = *std::ranges::min_element(first);
  if (asked == kNoEntry) return {};
  if (LoadsTools(tool)) return by(asked, Action::kKeep, Reason::kLoadsTools);
  if (has(kRemove)) return by(first[kRemove], Action::kRemove);

  const uint32_t compaction = std::min({first[kEnums], first[kPatterns], first[kSchemas]});
  Verdict verdict = has(kDefer) && !IsNeverDeferred(tool) ? by(first[kDefer], Action::kDefer)
                    : compaction != kNoEntry
                        ? by(compaction, Action::kCompact)
                        : by(first[kDefer], Action::kKeep, Reason::kNeverDeferred);
  verdict.rewrites = {.enums = has(kEnums), .patterns = has(kPatterns), .schemas = has(kSchemas)};
  if (compaction != kNoEntry) verdict.compacted_by = entries_[compaction].list;
  return verdict;
}

}  // namespace secateur::rules
