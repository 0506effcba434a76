#include "common/rules/list_yaml.h"

#include "common/base/status.h"
#include "common/rules/lists.h"

namespace secateur::rules {

std::vector<std::string> ListFieldKeys(std::vector<std::string> others) {
  others.insert(others.end(), {"clients", "remove", "keep", "compact", "paths"});
  return others;
}

absl::Status ReadListFields(const yaml::Node& node, v1::ToolList& list) {
  RETURN_IF_ERROR(node.Blame(Validate(list)));
  const auto read = [&](const yaml::Node& field, auto mutable_entries) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<std::string> entries, field.Strings());
    if (entries.empty()) return absl::OkStatus();
    mutable_entries()->Assign(entries.begin(), entries.end());
    return field.Blame(Validate(list));
  };
  RETURN_IF_ERROR(read(node["clients"], [&] { return list.mutable_clients(); }));
  RETURN_IF_ERROR(read(node["remove"], [&] { return list.mutable_remove(); }));
  RETURN_IF_ERROR(read(node["keep"], [&] { return list.mutable_keep(); }));
  RETURN_IF_ERROR(read(node["paths"], [&] { return list.mutable_paths(); }));
  const yaml::Node compact = node["compact"];
  RETURN_IF_ERROR(compact.ExpectKeys({"enums", "patterns"}));
  RETURN_IF_ERROR(read(compact["enums"], [&] { return list.mutable_compact()->mutable_enums(); }));
  return read(compact["patterns"], [&] { return list.mutable_compact()->mutable_patterns(); });
}

}  // namespace secateur::rules
