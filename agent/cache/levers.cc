#include "agent/cache/levers.h"

#include <string_view>

#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

CacheLever FirstWith(std::string_view word, const v1::ListSet& lists, CacheLever::Mode mode) {
  CacheLever lever;
  for (const v1::ToolList& list : lists.lists()) {
    if (rules::HasCacheSwitch(list, word) && (!lever.on() || list.name() < lever.list)) {
      lever = {mode, list.name(), list.revision()};
    }
  }
  return lever;
}

}  // namespace

CacheLevers LeversOf(const v1::ListSet& enforced, const v1::ListSet& observed) {
  const auto lever_of = [&](std::string_view word) {
    const CacheLever lever = FirstWith(word, enforced, CacheLever::Mode::kEnforced);
    return lever.on() ? lever : FirstWith(word, observed, CacheLever::Mode::kObserved);
  };
  return {lever_of(rules::kBreakpoints), lever_of(rules::kKeepWarm)};
}

std::set<std::string> KeepWarmLists(const v1::Policy& policy) {
  std::set<std::string> names;
  if (policy.halt() != v1::HALT_UNSPECIFIED) return names;
  for (const v1::ToolList& list : policy.current().lists()) {
    if (!rules::IsObserved(list) && rules::HasCacheSwitch(list, rules::kKeepWarm)) {
      names.insert(list.name());
    }
  }
  return names;
}

}  // namespace secateur::agent
