#pragma once

#include <cstdint>
#include <memory>

#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

// The lists that have a say in a conversation, frozen. With the same tools and the same needs it
// gives the same bytes in every release.
struct FrozenLists {
  // Equal for equal editions.
  uint64_t hash = 0;
  v1::ListSet lists;
  // Of the schema rewrites.
  int rewrite_version = 0;

  bool empty() const { return lists.lists().empty(); }
};

using FrozenListsPtr = std::shared_ptr<const FrozenLists>;

// With this release's rewrites, or those of a stored edition.
FrozenListsPtr Freeze(v1::ListSet lists);
FrozenListsPtr Freeze(v1::ListSet lists, int rewrite_version);

// Edits nothing.
const FrozenListsPtr& NoLists();

}  // namespace secateur::agent
