#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/rules/tool_id.h"

// What is known of the tools that clients ship; the facts are in known_tools.yaml.
namespace secateur::catalog {

struct ClientTools {
  std::set<std::string> optional;
  std::set<std::string> core;
  std::map<std::string, std::vector<std::string>> implies;
};

// By client name.
const std::map<std::string, ClientTools>& Clients();

// Whether any client cannot do without a tool of that name.
bool IsCore(std::string_view tool);

// A client's own tool without the namespace that it may stand in; an MCP tool's name as it is.
std::string_view BareName(std::string_view tool);

// A client's tool of which only the full name is known. Only Codex has namespaces, and such a name
// does not show where one ends.
rules::ToolId GuessId(std::string_view client, std::string_view tool);

// Each tool that the called ones keep, with the called tool that keeps it.
std::map<std::string, std::string> Implied(const std::set<std::string>& called);

// The glob for all the tools of the MCP server that a tool belongs to; empty if it has none.
std::string ServerGlob(std::string_view client, std::string_view tool);

}  // namespace secateur::catalog
