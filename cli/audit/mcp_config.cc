#include <algorithm>
#include <filesystem>

#include "cli/audit/mcp.h"
#include "cli/connect/settings/syntax.h"
#include "common/base/status.h"

namespace secateur::audit {
namespace {

using connect::Key;
using connect::Settings;

Key Below(Key key, std::string name) {
  key.push_back(std::move(name));
  return key;
}

// One server's settings. Clients differ in their words, so a field may have several names.
struct Entry {
  using Names = std::initializer_list<const char*>;

  std::string Text(Names names) const {
    for (const char* name : names) {
      if (const auto value = file.Get(Below(key, name))) return cli::Expanded(*value, variables);
    }
    return "";
  }

  cli::Environment Table(Names names) const {
    cli::Environment table;
    for (const char* name : names) {
      const Entry inner{file, Below(key, name), variables};
      for (const std::string& each : file.Names(inner.key))
        table[each] = inner.Text({each.c_str()});
    }
    return table;
  }

  McpServer Server() const {
    McpServer server{.name = key.back(),
                     .launch = {.environment = Table({"env", "environment"})},
                     .folder = Text({"cwd"}),
                     .url = Text({"httpUrl", "url", "serverUrl"})};
    for (const char* name : {"command", "args"}) {
      for (const std::string& word : file.Items(Below(key, name))) {
        server.launch.arguments.push_back(cli::Expanded(word, variables));
      }
      if (server.launch.arguments.empty()) break;
    }
    for (const auto& header : Table({"headers", "http_headers"}))
      server.headers.emplace_back(header);
    const auto value_of = [&](const std::string& variable) {
      return cli::Expanded("${" + variable + "}", variables);
    };
    for (const auto& [header, variable] : Table({"env_http_headers"})) {
      server.headers.emplace_back(header, value_of(variable));
    }
    if (const std::string token = Text({"bearer_token_env_var"}); !token.empty()) {
      server.headers.emplace_back("Authorization", "Bearer " + value_of(token));
    }
    return server;
  }

  const Settings& file;
  Key key;
  const cli::Environment& variables;
};

// Where clients list their servers.
std::vector<Key> ServerTables(const Settings& file) {
  std::vector<Key> tables = {{"mcpServers"}, {"mcp_servers"}, {"servers"}, {"mcp", "servers"}};
  // Gemini CLI has settings under `mcp`, and VS Code a table; opencode has the servers themselves.
  if (file.Names(tables.back()).empty()) tables.push_back({"mcp"});
  for (const std::string& folder : file.Names({"projects"})) {
    tables.push_back({"projects", folder, "mcpServers"});
  }
  return tables;
}

}  // namespace

absl::StatusOr<std::vector<McpServer>> ParseMcpConfig(std::string text, const std::string& path) {
  const bool is_toml = connect::SyntaxOf(path) == connect::Syntax::kToml;
  ASSIGN_OR_RETURN(const auto file,
                   ParseSettings(is_toml ? connect::Syntax::kToml : connect::Syntax::kJson,
                                 std::move(text), path));
  cli::Environment variables = cli::CurrentEnvironment();
  // Those of VS Code and Cursor.
  std::error_code gone;
  variables.emplace("workspaceFolder", std::filesystem::current_path(gone));
  variables.emplace("userHome", cli::Expanded("${HOME}", variables));

  std::vector<McpServer> servers;
  for (const Key& table : ServerTables(*file)) {
    for (const std::string& name : file->Names(table)) {
      const Entry entry{*file, Below(table, name), variables};
      if (!file->Names(entry.key).empty() && entry.Text({"enabled"}) != "false" &&
          entry.Text({"disabled"}) != "true" &&
          std::ranges::count(servers, name, &McpServer::name) == 0) {
        servers.push_back(entry.Server());
      }
    }
  }
  return servers;
}

}  // namespace secateur::audit
