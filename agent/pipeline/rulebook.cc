#include "agent/pipeline/rulebook.h"

#include <algorithm>
#include <functional>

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
  for (const v1::ToolList& list : observed.lists.lists()) {
    revisions.push_back({list.name(), list.revision(), true});
  }
  return std::make_shared<const std::vector<ListRevision>>(std::move(revisions));
}

std::shared_ptr<const Rules> Rulebook::For(std::string_view client, std::string_view path) const {
  const v1::Policy& policy = settings_.policy;
  return rules_.Get(Mix(Hash(client), Hash(path)), [&] {
    const bool halted = policy.halt() != v1::HALT_UNSPECIFIED;
    const auto enforced = [&](const v1::ToolList& list) { return !halted && IsEnforced(list); };
    Rules rules{
        .terms = {.current = Select(policy.current(), client, path, enforced),
                  .halt = policy.halt(),
                  .move_generation = policy.move_generation(),
                  .pool = settings_.pool},
        .observed = Select(policy.current(), client, path, std::not_fn(enforced)),
    };
    rules.revisions = RevisionsOf(*rules.terms.current, *rules.observed);
    rules.cache = LeversOf(rules.terms.current->lists, rules.observed->lists);
    return rules;
  });
}

bool Rulebook::NamesPath(std::string_view path) const {
  return std::ranges::any_of(settings_.policy.current().lists(), [&](const v1::ToolList& list) {
    return rules::NamesPath(list, path);
  });
}

}  // namespace secateur::agent
