#include "common/rules/list_yaml.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/rules/fields.h"

namespace secateur::rules {
namespace {

// "compact.enums" is the key "enums" in the section "compact". Other keys have no section.
struct Path {
  explicit Path(const ListField& field) : key(field.key) {
    if (const size_t dot = field.key.find('.'); dot != std::string_view::npos) {
      section = field.key.substr(0, dot);
      key = field.key.substr(dot + 1);
    }
  }

  std::string_view section;
  std::string_view key;
};

std::vector<std::string> KeysIn(std::string_view section) {
  std::vector<std::string> keys;
  for (const ListField& field : ListFields()) {
    if (const Path path(field); path.section == section) keys.emplace_back(path.key);
  }
  return keys;
}

}  // namespace

std::vector<std::string> ListFieldKeys(std::vector<std::string> others) {
  for (const ListField& field : ListFields()) {
    const std::string key(field.key.substr(0, field.key.find('.')));
    if (std::ranges::count(others, key) == 0) others.push_back(key);
  }
  return others;
}

absl::Status ReadListFields(const yaml::Node& node, v1::ToolList& list) {
  RETURN_IF_ERROR(node.Blame(Validate(list)));
  for (const ListField& field : ListFields()) {
    const Path path(field);
    const yaml::Node holder = path.section.empty() ? node : node[path.section];
    if (!path.section.empty()) RETURN_IF_ERROR(holder.ExpectKeys(KeysIn(path.section)));
    ASSIGN_OR_RETURN(const std::vector<std::string> entries, holder[path.key].Strings());
    if (entries.empty()) continue;
    field.Set(list, entries);
    RETURN_IF_ERROR(holder[path.key].Blame(Validate(list)));
  }
  return absl::OkStatus();
}

void WriteListFields(const v1::ToolList& list, yaml::Writer& writer) {
  std::string_view open;
  for (const ListField& field : ListFields()) {
    const std::vector<std::string> entries = field.Of(list);
    if (entries.empty()) continue;
    const Path path(field);
    if (path.section != open) {
      if (!open.empty()) writer.EndMap();
      open = path.section;
      if (!open.empty()) writer.Key(open).BeginMap();
    }
    writer.Key(path.key).Strings(entries);
  }
  if (!open.empty()) writer.EndMap();
}

}  // namespace secateur::rules
