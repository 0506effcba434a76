#include "common/rules/list_patch.h"

#include <algorithm>
#include <set>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"
#include "common/rules/overrides.h"
#include "common/rules/selector.h"

namespace secateur::rules {
namespace {

using google::protobuf::FieldDescriptor;

const FieldDescriptor* Replacing(const ListField& field) {
  return v1::ListPatch::descriptor()->FindFieldByName(field.PatchKey());
}

// Null for a field that a patch can only replace.
const FieldDescriptor* Adding(const ListField& field) {
  return v1::ListPatch::descriptor()->FindFieldByName("also_" + field.PatchKey());
}

}  // namespace

std::optional<std::vector<std::string>> Replacement(const v1::ListPatch& patch,
                                                    const ListField& field) {
  const auto* reflection = v1::ListPatch::GetReflection();
  if (!reflection->HasField(patch, Replacing(field))) return std::nullopt;
  const auto& names =
      static_cast<const v1::Names&>(reflection->GetMessage(patch, Replacing(field)));
  return std::vector(names.names().begin(), names.names().end());
}

std::vector<std::string> Additions(const v1::ListPatch& patch, const ListField& field) {
  const auto* reflection = v1::ListPatch::GetReflection();
  const FieldDescriptor* also = Adding(field);
  std::vector<std::string> entries(also == nullptr ? 0 : reflection->FieldSize(patch, also));
  for (int i = 0; std::string& entry : entries)
    entry = reflection->GetRepeatedString(patch, also, i++);
  return entries;
}

void Replace(v1::ListPatch& patch, const ListField& field, std::span<const std::string> entries) {
  auto* names = v1::ListPatch::GetReflection()->MutableMessage(&patch, Replacing(field));
  static_cast<v1::Names*>(names)->mutable_names()->Assign(entries.begin(), entries.end());
}

void AlsoAdd(v1::ListPatch& patch, const ListField& field, std::span<const std::string> entries) {
  for (const std::string& entry : entries) {
    v1::ListPatch::GetReflection()->AddString(&patch, Adding(field), entry);
  }
}

std::pair<std::string, std::string> PatchJsonNames(const ListField& field) {
  const FieldDescriptor* also = Adding(field);
  return {std::string(Replacing(field)->json_name()),
          also == nullptr ? std::string() : std::string(also->json_name())};
}

v1::ListPatch WholePatch(const v1::ToolList& list) {
  v1::ListPatch patch;
  patch.set_name(list.name());
  patch.set_hosts(list.hosts());
  patch.set_mode(IsObserved(list) ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
  for (const ListField& field : ListFields()) Replace(patch, field, field.Of(list));
  return patch;
}

absl::StatusOr<v1::ToolList> Patched(v1::ToolList list, const v1::ListPatch& patch) {
  list.set_name(patch.name());
  if (patch.has_hosts()) list.set_hosts(patch.hosts());
  if (patch.mode() != v1::MODE_UNSPECIFIED) list.set_mode(patch.mode());
  if (patch.has_compact()) *list.mutable_compact() = patch.compact();
  for (const ListField& field : ListFields()) {
    std::vector<std::string> entries = Replacement(patch, field).value_or(field.Of(list));
    for (std::string& entry : Additions(patch, field)) entries.push_back(std::move(entry));
    field.Set(list, entries);
  }
  return Normalized(std::move(list));
}

absl::StatusOr<v1::ToolList> Normalized(v1::ToolList list) {
  list.DiscardUnknownFields();
  list.clear_revision();
  if (!v1::Mode_IsValid(list.mode())) return Invalid("mode is neither enforce nor observe");
  if (list.mode() == v1::MODE_UNSPECIFIED) list.set_mode(v1::MODE_ENFORCE);
  list.set_hosts(std::string(Trim(list.hosts())));
  for (const ListField& field : ListFields()) field.Set(list, field.Of(list));
  RETURN_IF_ERROR(Validate(list));
  RETURN_IF_ERROR(Within("hosts", Selector::Parse(list.hosts()).status()));
  if (list.name() == "local" || list.name() == kKeepsList) {
    return Invalid("the name `{}` is reserved for each host's own settings; choose another",
                   list.name());
  }
  return list;
}

std::vector<std::string> AddedTo(const ListField& field, const v1::ToolList& before,
                                 const v1::ToolList& after) {
  const std::vector<std::string> old = field.Of(before);
  const std::set<std::string_view> present(old.begin(), old.end());
  std::vector<std::string> entries = field.Of(after);
  std::erase_if(entries, [&](const std::string& entry) { return present.contains(entry); });
  return entries;
}

bool SameContents(const v1::ToolList& a, const v1::ToolList& b) {
  if (a.name().empty() || b.name().empty()) return a.name() == b.name();
  return a.hosts() == b.hosts() && IsObserved(a) == IsObserved(b) &&
         std::ranges::all_of(ListFields(), [&](const ListField& field) {
           return AddedTo(field, b, a).empty() && AddedTo(field, a, b).empty();
         });
}

std::vector<std::string> DifferenceLines(const v1::ToolList& before, const v1::ToolList& after) {
  std::vector<std::string> lines;
  if (after.name().empty()) {
    lines.emplace_back("- list");
  } else if (before.name().empty()) {
    lines.push_back(fmt::format("+ list, mode {}, hosts {}", ModeText(after), HostsText(after)));
  } else {
    if (IsObserved(before) != IsObserved(after)) {
      lines.push_back(fmt::format("~ mode {} -> {}", ModeText(before), ModeText(after)));
    }
    if (before.hosts() != after.hosts()) {
      lines.push_back(fmt::format("~ hosts {} -> {}", HostsText(before), HostsText(after)));
    }
  }
  for (const ListField& field : ListFields()) {
    for (const std::string& entry : AddedTo(field, after, before)) {
      lines.push_back(fmt::format("- {} {}", field.key, entry));
    }
    for (const std::string& entry : AddedTo(field, before, after)) {
      lines.push_back(fmt::format("+ {} {}", field.key, entry));
    }
  }
  return lines;
}

std::string ModeText(const v1::ToolList& list) { return IsObserved(list) ? "observe" : "enforce"; }

std::string HostsText(const v1::ToolList& list) {
  return list.hosts().empty() ? "all" : list.hosts();
}

}  // namespace secateur::rules
