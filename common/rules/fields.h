#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "secateur/v1/lists.pb.h"

// The one description of a list's fields. Validation, patches, differences, YAML, flags and the
// dashboard all walk it, so a new field is a row in fields.cc and a line in two protos. A list's
// name, `hosts` and `mode` are single values, and are not in the table.
namespace secateur::rules {

// A field that holds a set of words.
struct ListField {
  // Its path in ToolList, which is also its path in YAML: "compact.enums".
  std::string_view key;
  // For a heading: "Compact enums".
  std::string_view label;
  v1::ListFieldKind kind = v1::LIST_FIELD_KIND_UNSPECIFIED;
  std::string_view help;
  // If set, a patch can also add to the field, as `also_KEY`.
  std::string_view also_help;
  // If set, the only words that the field takes, in any letter case.
  std::span<const std::string> (*choices)() = nullptr;

  std::vector<std::string> Of(const v1::ToolList& list) const;
  // Drops repeats, and spells each choice in its one way.
  void Set(v1::ToolList& list, std::span<const std::string> entries) const;

  // Its field in ListPatch: "compact_enums".
  std::string PatchKey() const;
  // "--compact-enums", or with a prefix "--also-remove".
  std::string Flag(std::string_view prefix = "") const;
};

// In the order in which they are shown.
std::span<const ListField> ListFields();
// `key` is that of one of them.
const ListField& FieldNamed(std::string_view key);

// INVALID_ARGUMENT names the field at fault. The selector in `hosts` is not looked at.
absl::Status Validate(const v1::ToolList& list);

// An agent that lacks a field knows only its number, and reports "field 10 of ToolList". This gives
// "`defer`" for that, and any other text as it is.
std::string NameIgnoredPart(const std::string& reported);

// Whether the list asks for any change to requests.
bool Edits(const v1::ToolList& list);

// Whether it neither edits nor keeps anything.
bool IsEmpty(const v1::ToolList& list);

}  // namespace secateur::rules
