#include "agent/edit/frozen_lists.h"

#include "common/base/hash.h"

namespace secateur::agent {

EditionPtr MakeEdition(v1::ListSet lists) { return MakeEdition(std::move(lists), 1); }

EditionPtr MakeEdition(v1::ListSet lists, int rewrite_version) {
  const uint64_t hash =
      lists.lists().empty() ? 0 : Mix(Hash(lists.SerializeAsString()), rewrite_version);
  return std::make_shared<const Edition>(Edition{hash, std::move(lists), rewrite_version});
}

const EditionPtr& NoEdition() {
  static const EditionPtr none = MakeEdition({});
  return none;
}

}  // namespace secateur::agent
