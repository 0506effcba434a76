#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "common/rules/fields.h"
#include "secateur/v1/list_edit.pb.h"

// Changing a list, and comparing two. A list that does not exist is one with no name.
namespace secateur::rules {

// Two versions of one list, both borrowed.
struct Change {
  const v1::ToolList& before;
  const v1::ToolList& after;

  const std::string& name() const { return (after.name().empty() ? before : after).name(); }
};

// Makes `patch` replace the field, or add to it.
void Replace(v1::ListPatch& patch, const ListField& field, std::span<const std::string> entries);
void AlsoAdd(v1::ListPatch& patch, const ListField& field, std::span<const std::string> entries);

// What `patch` replaces the field with, if it does; and what it adds.
std::optional<std::vector<std::string>> Replacement(const v1::ListPatch& patch,
                                                    const ListField& field);
std::vector<std::string> Additions(const v1::ListPatch& patch, const ListField& field);

// The JSON names of those two fields of ListPatch. The second is empty if there is none.
std::pair<std::string, std::string> PatchJsonNames(const ListField& field);

// A patch that makes any list equal to `list`.
v1::ListPatch WholePatch(const v1::ToolList& list);

// `list` with the patch applied, and normalised.
absl::StatusOr<v1::ToolList> Patched(v1::ToolList list, const v1::ListPatch& patch);

// `list` as the server stores it: checked, with a definite mode, no repeated entries and no
// revision number.
absl::StatusOr<v1::ToolList> Normalized(v1::ToolList list);

// Revision numbers and the order of entries aside.
bool SameContents(const v1::ToolList& a, const v1::ToolList& b);

// The entries that `after` has in that field and `before` lacks, in their order.
std::vector<std::string> AddedTo(const ListField& field, const v1::ToolList& before,
                                 const v1::ToolList& after);

// For people to read: a line for each difference, such as "+ remove Workflow".
std::vector<std::string> DifferenceLines(const v1::ToolList& before, const v1::ToolList& after);

// "enforce" or "observe"; the selector, or "all".
std::string ModeText(const v1::ToolList& list);
std::string HostsText(const v1::ToolList& list);

}  // namespace secateur::rules
