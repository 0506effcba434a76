#include "common/rules/catalog.h"

#include <algorithm>

#include "common/base/embedded.h"
#include "common/yaml/yaml.h"

namespace secateur::catalog {

std::span<const EmbeddedFile> EmbeddedCatalog();

namespace {

std::map<std::string, ClientTools> ReadCatalog() {
  const EmbeddedFile& file = EmbeddedCatalog()[0];
  const auto clients = yaml::Parse(file.contents, file.name).value().Entries();
  std::map<std::string, ClientTools> catalog;
  for (const yaml::Entry& client : clients.value()) {
    const auto names = [&](const char* key) {
      const std::vector<std::string> list = client.value[key].Strings().value();
      return std::set(list.begin(), list.end());
    };
    ClientTools& tools = catalog[client.key] = {names("optional"), names("core")};
    const auto implies = client.value["implies"].Entries();
    for (const yaml::Entry& rule : implies.value()) {
      tools.implies[rule.key] = rule.value.Strings().value();
    }
  }
  return catalog;
}

}  // namespace

const std::map<std::string, ClientTools>& Clients() {
  static const auto* const clients = new std::map(ReadCatalog());
  return *clients;
}

std::string_view BareName(std::string_view tool) {
  const size_t separator = tool.rfind("__");
  if (tool.starts_with("mcp_") || separator == std::string_view::npos) return tool;
  return tool.substr(separator + 2);
}

bool IsCore(std::string_view tool) {
  const std::string name(BareName(tool));
  return name.starts_with("tool_search") || std::ranges::any_of(Clients(), [&](const auto& client) {
           return client.second.core.contains(name);
         });
}

rules::ToolId GuessId(std::string_view client, std::string_view tool) {
  return client == "codex" ? rules::ToolId::GuessFromFullName(tool) : rules::ToolId(tool);
}

std::map<std::string, std::string> Implied(const std::set<std::string>& called) {
  std::map<std::string, std::string> implied;
  for (const std::string& tool : called) {
    for (const auto& [client, tools] : Clients()) {
      const auto rule = tools.implies.find(std::string(BareName(tool)));
      if (rule == tools.implies.end()) continue;
      for (const std::string& kept : rule->second) implied.emplace(kept, tool);
    }
  }
  return implied;
}

std::string ServerGlob(std::string_view client, std::string_view tool) {
  const auto up_to = [&](std::string_view separator, size_t from) {
    const size_t end = tool.find(separator, from);
    return end == std::string_view::npos
               ? ""
               : std::string(tool.substr(0, end + separator.size())) + '*';
  };
  if (tool.starts_with("mcp__")) return up_to("__", 5);
  if (tool.starts_with("mcp_")) return up_to("_", 4);
  return client == "opencode" && !IsCore(tool) ? up_to("_", 1) : "";
}

}  // namespace secateur::catalog
