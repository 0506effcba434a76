#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/rules/list_patch.h"

// Questions about two versions of one list. A list that does not exist is an empty one.
namespace secateur::rollout {

using rules::Change;
using rules::SameContents;

// The names that `after` adds to `keep`, if it differs from `before` in nothing else.
std::vector<std::string> OnlyAddsToKeep(const v1::ToolList& before, const v1::ToolList& after);

// Whether the list may now apply where it did not, or keeps less.
bool ReachesMore(Change change);

// Whether `list` says all that the change adds.
bool Includes(const v1::ToolList& list, Change change);

// Whether `next` does again all that `earlier` did, and spares nothing more.
bool Repeats(Change earlier, Change next);

}  // namespace secateur::rollout
