#include "common/rules/list_patch.h"

#include <algorithm>
#include <set>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"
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

std::vector<std::string> PatchedEntries(const v1::ToolList& list, const ListField& field,
                                        const v1::ListPatch& patch) {
  const auto* reflection = v1::ListPatch::GetReflection();
  std::vector<std::string> entries = field.Of(list);
  if (reflection->HasField(patch, Replacing(field))) {
    const auto& names =
        static_cast<const v1::Names&>(reflection->GetMessage(patch, Replacing(field)));
    entries.assign(names.names().begin(), names.names().end());
  }
  if (const FieldDescriptor* also = Adding(field)) {
    for (int i = 0; i < reflection->FieldSize(patch, also); ++i) {
      entries.push_back(reflection->GetRepeatedString(patch, also, i));
    }
  }
  return entries;
}

// Those of `entries` that `others` lacks, in their order.
std::vector<std::string> Without(std::vector<std::string> entries,
                                 const std::vector<std::string>& others) {
  const std::set<std::string_view> present(others.begin(), others.end());
  std::erase_if(entries, [&](const std::string& entry) { return present.contains(entry); });
  return entries;
}

}  // namespace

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
  for (const ListField& field : ListFields()) field.Set(list, PatchedEntries(list, field, patch));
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
  if (list.name() == "local") {
    return Invalid("the name `local` stands for each host's own file; choose another");
  }
  return list;
}

bool SameContents(const v1::ToolList& a, const v1::ToolList& b) {
  if (a.name().empty() || b.name().empty()) return a.name() == b.name();
  return a.hosts() == b.hosts() && IsObserved(a) == IsObserved(b) &&
         std::ranges::all_of(ListFields(), [&](const ListField& field) {
           return Without(field.Of(a), field.Of(b)).empty() &&
                  Without(field.Of(b), field.Of(a)).empty();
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
    for (const std::string& entry : Without(field.Of(before), field.Of(after))) {
      lines.push_back(fmt::format("- {} {}", field.key, entry));
    }
    for (const std::string& entry : Without(field.Of(after), field.Of(before))) {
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
