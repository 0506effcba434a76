#include "agent/pipeline/rulebook.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "agent/cache/levers.h"
#include "common/base/hash.h"
#include "common/rules/judge.h"
#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

template <typename Wanted>
FrozenListsPtr Select(const v1::ListSet& lists, std::string_view client, std::string_view path,
                      const Wanted& wanted) {
  v1::ListSet selected;
  for (const v1::ToolList& list : lists.lists()) {
    if (wanted(list) && rules::Applies(list, {.client = client, .path = path}))
      *selected.add_lists() = list;
  }
  return Freeze(std::move(selected));
}

bool IsEnforced(const v1::ToolList& list) { return !rules::IsObserved(list); }

}  // namespace

std::shared_ptr<const std::vector<ListRevision>> RevisionsOf(const FrozenLists& enforced,
                                                             const FrozenLists& observed) {
  std::vector<ListRevision> revisions;
  for (const v1::ToolList& list : enforced.lists.lists()) {
    revisions.push_back({list.name(), list.revision(), false});
  }
  std::ranges::stable_sort(revisions, {}, &ListRevision::list);
  for (const v1::ToolList& list : observed.lists.lists()) {
    revisions.push_back({list.name(), list.revision(), true});
  }
  return std::make_shared<const std::vector<ListRevision>>(std::move(revisions));
}

Rulebook::Rulebook(Settings settings) : settings_(std::move(settings)) {
  for (int i = 0; i < settings_.policy.current().lists_size(); ++i) {
    rules::CallerFilter filter(settings_.policy.current().lists(i).hosts());
    if (!filter.empty()) filters_.emplace(i, std::move(filter));
  }
}

v1::ListSet Rulebook::ListsFor(const Callers& callers, const UpstreamTrust* trust) const {
  v1::ListSet lists;
  for (int i = 0; i < settings_.policy.current().lists_size(); ++i) {
    const auto filter = filters_.find(i);
    const std::optional<bool> matches =
        filter == filters_.end() ? std::optional(true) : filter->second.Matches(callers);
    if (matches == false) continue;
    v1::ToolList& list = *lists.add_lists() = settings_.policy.current().lists(i);
    if (trust != nullptr) trust->Restrict(list);
    if (matches) continue;
    // Where callers cannot be told apart, only what it keeps is sure to do no harm.
    list.clear_remove();
    list.clear_defer();
    list.clear_compact();
    list.clear_cache();
  }
  return lists;
}

std::shared_ptr<const Rules> Rulebook::For(std::string_view client, std::string_view path,
                                           std::string_view upstream,
                                           const Callers& callers) const {
  const v1::Policy& policy = settings_.policy;
  const auto found = settings_.trust.find(upstream);
  const UpstreamTrust* trust = found == settings_.trust.end() ? nullptr : &found->second;
  uint64_t key = Mix(Hash(client), Hash(path));
  if (trust != nullptr) key = Mix(key, Hash(upstream));
  for (const auto& [index, filter] : filters_) key = Mix(key, filter.Matches(callers) == true);
  return rules_.Get(key, [&] {
    const v1::ListSet lists = ListsFor(callers, trust);
    const bool halted = policy.halt() != v1::HALT_UNSPECIFIED;
    const auto enforced = [&](const v1::ToolList& list) { return !halted && IsEnforced(list); };
    Rules rules{
        .terms = {.current = Select(lists, client, path, enforced),
                  .halt = policy.halt(),
                  .move_generation = policy.move_generation(),
                  .pool = settings_.pool},
        .observed = Select(lists, client, path, std::not_fn(enforced)),
    };
    rules.revisions = RevisionsOf(*rules.terms.current, *rules.observed);
    rules.cache = LeversOf(rules.terms.current->lists, rules.observed->lists);
    if (trust != nullptr) rules.trust = std::make_shared<const UpstreamTrust>(*trust);
    return rules;
  });
}

bool Rulebook::NamesPath(std::string_view path) const {
  return std::ranges::any_of(settings_.policy.current().lists(), [&](const v1::ToolList& list) {
    return rules::NamesPath(list, path);
  });
}

}  // namespace secateur::agent
