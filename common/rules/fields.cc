#include "common/rules/fields.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/rules/lists.h"

namespace secateur::rules {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kMaxNameBytes = 63;

std::span<const std::string> CacheSwitches() {
  static const std::vector<std::string> switches = {std::string(kBreakpoints),
                                                    std::string(kKeepWarm)};
  return switches;
}

constexpr ListField kFields[] = {
    {.key = "clients",
     .label = "Clients",
     .kind = v1::LIST_FIELD_KIND_SCOPE,
     .help = "Only these clients, such as claude-code; \"\" for all",
     .choices = ClientNames},
    {.key = "paths",
     .label = "Paths",
     .kind = v1::LIST_FIELD_KIND_SCOPE,
     .help = "Only these request paths; \"\" for all"},
    {.key = "remove",
     .label = "Remove",
     .kind = v1::LIST_FIELD_KIND_EDIT,
     .help = "Tools to remove, as names or globs; \"\" for none",
     .also_help = "Tools to remove besides those on the list"},
    {.key = "defer",
     .label = "Defer",
     .kind = v1::LIST_FIELD_KIND_EDIT,
     .help = "Tools that stay out of the prompt until the model loads them",
     .also_help = "Tools to defer besides those on the list"},
    {.key = "keep",
     .label = "Keep",
     .kind = v1::LIST_FIELD_KIND_KEEP,
     .help = "Tools that no list may touch",
     .also_help = "Tools to keep besides those on the list"},
    {.key = "compact.enums",
     .label = "Compact enums",
     .kind = v1::LIST_FIELD_KIND_EDIT,
     .help = "Tools whose anyOf of constants becomes enum"},
    {.key = "compact.patterns",
     .label = "Compact patterns",
     .kind = v1::LIST_FIELD_KIND_EDIT,
     .help = "Tools whose schemas lose `pattern`"},
    {.key = "compact.schemas",
     .label = "Compact schemas",
     .kind = v1::LIST_FIELD_KIND_EDIT,
     .help = "Tools whose schemas are shortened without changing their meaning"},
    {.key = "cache",
     .label = "Cache",
     .kind = v1::LIST_FIELD_KIND_SWITCH,
     .help = "breakpoints adds cache markers; keep-warm renews a cache during a pause",
     .choices = CacheSwitches},
};

// `secateur run` and `connect` also know these clients by their commands.
std::string ChoiceMeant(const std::string& word) {
  std::string choice = Lowercase(word);
  if (choice == "claude") return "claude-code";
  return choice == "gemini" ? "gemini-cli" : choice;
}

// The keys of ToolList are at most two deep. `section` is null for one at the top.
struct Place {
  const FieldDescriptor* section = nullptr;
  const FieldDescriptor* field = nullptr;
};

Place PlaceOf(std::string_view key) {
  const auto* list = v1::ToolList::descriptor();
  const size_t dot = key.find('.');
  const FieldDescriptor* first = list->FindFieldByName(std::string(key.substr(0, dot)));
  if (dot == std::string_view::npos) return {.field = first};
  return {first, first->message_type()->FindFieldByName(std::string(key.substr(dot + 1)))};
}

const Message& HolderOf(const v1::ToolList& list, Place place) {
  if (place.section == nullptr) return list;
  return v1::ToolList::GetReflection()->GetMessage(list, place.section);
}

bool HasEntries(const v1::ToolList& list, const ListField& field) {
  const Place place = PlaceOf(field.key);
  const Message& holder = HolderOf(list, place);
  return holder.GetReflection()->FieldSize(holder, place.field) > 0;
}

absl::Status ValidateEntry(const ListField& field, const std::string& entry) {
  if (entry.empty()) return Invalid("{} has an empty entry", field.key);
  if (entry.size() > kMaxEntryBytes) {
    return Invalid("{} has an entry of {} bytes and the limit is {}", field.key, entry.size(),
                   kMaxEntryBytes);
  }
  if (std::ranges::any_of(entry, [](char c) {
        return c == ',' || absl::ascii_isspace(c) || absl::ascii_iscntrl(c);
      })) {
    return Invalid(
        "{}: \"{}\" holds a space, a comma or a control character; give each name as an entry of "
        "its own",
        field.key, Printable(entry));
  }
  if (field.choices != nullptr && std::ranges::count(field.choices(), Lowercase(entry)) == 0) {
    return Invalid("{}: \"{}\" is not one of {}", field.key, Printable(entry),
                   Join(field.choices()));
  }
  return absl::OkStatus();
}

absl::Status ValidateName(const std::string& name) {
  const bool plain = std::ranges::all_of(
      name, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; });
  if (plain && !name.empty() && name.size() <= kMaxNameBytes && absl::ascii_isalnum(name[0])) {
    return absl::OkStatus();
  }
  return Invalid(
      "name: \"{}\" must start with a letter or digit, and hold at most {} letters, "
      "digits, '-', '_' and '.'",
      Printable(name), kMaxNameBytes);
}

}  // namespace

std::vector<std::string> ListField::Of(const v1::ToolList& list) const {
  const Place place = PlaceOf(key);
  const Message& holder = HolderOf(list, place);
  std::vector<std::string> entries(holder.GetReflection()->FieldSize(holder, place.field));
  for (int i = 0; std::string& entry : entries) {
    entry = holder.GetReflection()->GetRepeatedString(holder, place.field, i++);
  }
  return entries;
}

void ListField::Set(v1::ToolList& list, std::span<const std::string> entries) const {
  const Place place = PlaceOf(key);
  const auto* reflection = v1::ToolList::GetReflection();
  Message* holder =
      place.section == nullptr ? &list : reflection->MutableMessage(&list, place.section);
  holder->GetReflection()->ClearField(holder, place.field);
  std::set<std::string> seen;
  for (const std::string& written : entries) {
    const auto [entry, added] = seen.insert(choices == nullptr ? written : ChoiceMeant(written));
    if (added) holder->GetReflection()->AddString(holder, place.field, *entry);
  }
  // Equal lists must have equal bytes, so an empty section is no section.
  if (place.section != nullptr && holder->ByteSizeLong() == 0) {
    reflection->ClearField(&list, place.section);
  }
}

std::string ListField::PatchKey() const {
  return absl::StrReplaceAll(std::string(key), {{".", "_"}});
}

std::string ListField::Flag(std::string_view prefix) const {
  return absl::StrReplaceAll(fmt::format("--{}{}", prefix, key), {{".", "-"}});
}

std::span<const ListField> ListFields() { return kFields; }

const ListField& FieldNamed(std::string_view key) {
  return *std::ranges::find(kFields, key, &ListField::key);
}

absl::Status Validate(const v1::ToolList& list) {
  RETURN_IF_ERROR(ValidateName(list.name()));
  for (const ListField& field : kFields) {
    const std::vector<std::string> entries = field.Of(list);
    if (entries.size() > kMaxEntries) {
      return Invalid("{} has {} entries and the limit is {}; use globs such as mcp__server__*",
                     field.key, entries.size(), kMaxEntries);
    }
    for (const std::string& entry : entries) RETURN_IF_ERROR(ValidateEntry(field, entry));
  }
  for (const std::string& path : list.paths()) {
    if (IsGlob(path)) {
      return Invalid(
          "paths: \"{}\" would never match; give a path or its end, with no query or wildcard",
          path);
    }
  }
  return absl::OkStatus();
}

std::string NameIgnoredPart(const std::string& reported) {
  for (const ListField& field : kFields) {
    const FieldDescriptor* known = PlaceOf(field.key).field;
    if (reported == fmt::format("field {} of {}", known->number(),
                                std::string(known->containing_type()->name()))) {
      return fmt::format("`{}`", field.key);
    }
  }
  return reported;
}

bool Edits(const v1::ToolList& list) {
  return std::ranges::any_of(kFields, [&](const ListField& field) {
    return field.kind != v1::LIST_FIELD_KIND_SCOPE && field.kind != v1::LIST_FIELD_KIND_KEEP &&
           HasEntries(list, field);
  });
}

bool IsEmpty(const v1::ToolList& list) { return list.keep().empty() && !Edits(list); }

}  // namespace secateur::rules
