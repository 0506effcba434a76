#include "agent/edit/frozen_lists.h"

#include "common/base/hash.h"
#include "common/schema/compact.h"

namespace secateur::agent {

FrozenListsPtr Freeze(v1::ListSet lists) {
  return Freeze(std::move(lists), schema::kCompactVersion);
}

FrozenListsPtr Freeze(v1::ListSet lists, int rewrite_version) {
  const uint64_t hash =
      lists.lists().empty() ? 0 : Mix(Hash(lists.SerializeAsString()), rewrite_version);
  return std::make_shared<const FrozenLists>(FrozenLists{hash, std::move(lists), rewrite_version});
}

const FrozenListsPtr& NoLists() {
  static const FrozenListsPtr none = Freeze({});
  return none;
}

}  // namespace secateur::agent
