#include "cli/lists/fleet_file.h"

#include <map>

#include "common/base/status.h"
#include "common/pricing/overrides.h"
#include "common/rules/list_patch.h"
#include "common/rules/list_yaml.h"
#include "common/rules/selector.h"
#include "server/rollout/plan/autopilot_plan.h"
#include "server/rollout/plan/plan_yaml.h"

namespace secateur::cli {
namespace {

absl::StatusOr<v1::DeclaredList> ParseList(const yaml::Node& node) {
  RETURN_IF_ERROR(
      node.ExpectKeys(rules::ListFieldKeys({"name", "hosts", "mode", "rollout", "autopilot"})));
  v1::DeclaredList declared;
  v1::ToolList& list = *declared.mutable_list();
  ASSIGN_OR_RETURN(*list.mutable_name(), node["name"].String());
  RETURN_IF_ERROR(node["name"].Blame(rules::Validate(list)));
  // Their defaults cut the most, so a lost value must not fall back on them. An unquoted `!ci`
  // loses its value too, since YAML takes it for a tag.
  for (const char* key : {"hosts", "mode", "clients"}) {
    if (node.Has(key) && node[key].absent()) {
      return node[key].Error(
          "has no value; give one, in quotes if it starts with !, or leave the key out");
    }
  }
  ASSIGN_OR_RETURN(*list.mutable_hosts(), node["hosts"].StringOr(""));
  RETURN_IF_ERROR(node["hosts"].Blame(Selector::Parse(list.hosts()).status()));
  ASSIGN_OR_RETURN(const std::string mode, node["mode"].Choice({"enforce", "observe"}));
  list.set_mode(mode == "observe" ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
  RETURN_IF_ERROR(rules::ReadListFields(node, list));
  if (node.Has("rollout")) {
    ASSIGN_OR_RETURN(*declared.mutable_rollout(), rollout::ParsePlan(node["rollout"]));
  }
  if (node.Has("autopilot")) {
    ASSIGN_OR_RETURN(const auto settings, rollout::ParseAutopilot(node["autopilot"]));
    if (settings) *declared.mutable_autopilot() = *settings;
  }
  return declared;
}

void WriteList(const v1::DeclaredList& declared, yaml::Writer& writer) {
  const v1::ToolList& list = declared.list();
  writer.BeginMap().Key("name").String(list.name());
  if (!list.hosts().empty()) writer.Key("hosts").String(list.hosts());
  writer.Key("mode").String(rules::ModeText(list));
  rules::WriteListFields(list, writer);
  if (declared.has_autopilot())
    rollout::WriteAutopilot(declared.autopilot(), writer.Key("autopilot"));
  writer.EndMap();
}

}  // namespace

absl::StatusOr<v1::Declaration> ParseFleetFile(std::string_view text, std::string_view file) {
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, file));
  RETURN_IF_ERROR(root.ExpectKeys({"lists", "pricing"}));
  // A file that was cut short must not delete the fleet's lists.
  if (root["lists"].absent() && (root.Has("lists") || !root.Has("pricing"))) {
    return root["lists"].Error("has no value; write `lists: []` to delete every list");
  }
  v1::Declaration declaration;
  declaration.set_has_lists(root.Has("lists"));
  ASSIGN_OR_RETURN(const std::vector<yaml::Node> items, root["lists"].Items());
  std::map<std::string, int> lines;
  for (const yaml::Node& item : items) {
    v1::DeclaredList& declared = *declaration.add_lists();
    ASSIGN_OR_RETURN(declared, ParseList(item));
    if (const auto [first, added] = lines.emplace(declared.list().name(), item.line()); !added) {
      return item.Error(fmt::format("list {} is also on line {}", first->first, first->second));
    }
  }
  if (root.Has("pricing")) {
    ASSIGN_OR_RETURN(*declaration.mutable_pricing(), pricing::ParseOverrides(root["pricing"]));
  }
  return declaration;
}

std::string FormatFleetFile(const v1::Declaration& declaration) {
  yaml::Writer writer;
  writer.BeginMap().Key("lists");
  if (declaration.lists().empty()) {
    writer.Strings({});
  } else {
    writer.BeginList();
    for (const v1::DeclaredList& declared : declaration.lists()) WriteList(declared, writer);
    writer.EndList();
  }
  pricing::WriteOverrides(declaration.pricing(), writer.Key("pricing"));
  return writer.EndMap().Text();
}

std::string FormatList(const v1::ToolList& list) {
  yaml::Writer writer;
  v1::DeclaredList declared;
  *declared.mutable_list() = list;
  WriteList(declared, writer);
  return writer.Text();
}

}  // namespace secateur::cli
