#pragma once

#include <cstdint>
#include <memory>

#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

// The lists that have a say in a conversation, frozen. With the same tools and the same demands it
// gives the same bytes in every release.
struct Edition {
  // Equal for equal editions.
  uint64_t hash = 0;
  v1::ListSet lists;
  // Of the schema rewrites.
  int rewrite_version = 0;

  bool empty() const { return lists.lists().empty(); }
};

using EditionPtr = std::shared_ptr<const Edition>;

// With this release's rewrites, or those of a stored edition.
EditionPtr MakeEdition(v1::ListSet lists);
EditionPtr MakeEdition(v1::ListSet lists, int rewrite_version);

// Edits nothing.
const EditionPtr& NoEdition();

}  // namespace secateur::agent
