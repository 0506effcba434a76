#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "secateur/v1/list_edit.pb.h"

// Questions about two versions of one list. A list that does not exist is an empty one.
namespace secateur::rollout {

// Whether the list takes the tool, spelled as agents report it, out of that client's requests. An
// empty `client` stands for any.
bool Removes(const v1::ToolList& list, std::string_view client, std::string_view tool);
// Whether the list's `keep` has it, so that no list does.
bool Keeps(const v1::ToolList& list, std::string_view client, std::string_view tool);

// Revision numbers aside.
bool SameContents(const v1::ToolList& a, const v1::ToolList& b);

// The names that `after` adds to `keep`, if it differs from `before` in nothing else.
std::vector<std::string> OnlyAddsToKeep(const v1::ToolList& before, const v1::ToolList& after);

struct Change {
  const v1::ToolList& before;
  const v1::ToolList& after;
};

// Whether `next` does again all that `earlier` did, and spares nothing more.
bool Repeats(Change earlier, Change next);

// A patch that makes any list equal to `list`.
v1::ListPatch WholePatch(const v1::ToolList& list);

}  // namespace secateur::rollout
