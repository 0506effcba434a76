#pragma once

#include <cstdint>
#include <memory>

#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

// A copy of the lists that have a say in a conversation, which outlasts any change to them.
struct FrozenLists {
  // Equal for equal lists.
  uint64_t hash = 0;
  v1::ListSet lists;
  // Of the schema rewrites.
  int rewrite_version = 0;

  bool empty() const { return lists.lists().empty(); }
};

using FrozenListsPtr = std::shared_ptr<const FrozenLists>;

// With this release's rewrites, or those that stored lists name.
FrozenListsPtr Freeze(v1::ListSet lists);
FrozenListsPtr Freeze(v1::ListSet lists, int rewrite_version);

// Edits nothing.
const FrozenListsPtr& NoLists();

}  // namespace secateur::agent
