#include "cli/audit/mcp_config.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "cli/audit/plugin_folder.h"
#include "cli/connect/settings/syntax.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::audit {
namespace {

namespace fs = std::filesystem;
using connect::Key;
using connect::Settings;

Key Below(Key key, std::string name) {
  key.push_back(std::move(name));
  return key;
}

bool Has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// What a client knows, beyond a server's own settings, when it starts it.
struct Surroundings {
  // Of the settings file.
  fs::path folder;
  // Where the server starts.
  fs::path project;
  // For the settings' text.
  cli::Environment variables;
  // For the server itself.
  cli::Environment exported;
  // Codex takes its settings as they are written.
  bool expands = true;
};

// The project that a settings file is for; the current folder if it is the user's own.
fs::path ProjectOf(const fs::path& file, const fs::path& home) {
  fs::path folder = file.parent_path();
  const std::string name = file.filename();
  const bool in_clients_folder =
      Has({".vscode", ".cursor", ".gemini", ".codex", ".opencode", ".zed"}, folder.filename());
  if (in_clients_folder && folder.parent_path() != home) return folder.parent_path();
  if (name == ".mcp.json" ||
      (name.starts_with("opencode.json") && folder.filename() != "opencode")) {
    return folder;
  }
  return fs::current_path();
}

absl::StatusOr<Surroundings> SurroundingsOf(const std::string& path,
                                            const std::string& data_folder) try {
  Surroundings around{.variables = cli::CurrentEnvironment()};
  const fs::path file =
      path == "-" ? fs::current_path() / "-" : fs::absolute(path).lexically_normal();
  const std::string home = cli::Expanded("${HOME}", around.variables);
  const fs::path root = PluginRootOf(file);
  ASSIGN_OR_RETURN(const std::optional<PluginFolder> plugin, ReadPluginFolder(root));
  around.folder = file.parent_path();
  around.project = ProjectOf(file, home);
  if (plugin) {
    if (Has(plugin->configs, file)) around.project = root;
    for (const auto& [name, value] : plugin->options)
      around.variables["user_config." + name] = value;
  }
  around.exported = {{"CLAUDE_PLUGIN_ROOT", root},
                     {"CLAUDE_PLUGIN_DATA", data_folder},
                     {"PLUGIN_ROOT", root},
                     {"PLUGIN_DATA", data_folder},
                     {"CLAUDE_PROJECT_DIR", around.project}};
  for (const auto& [name, value] : around.exported) around.variables[name] = value;
  // Those of VS Code and Cursor, then those of Gemini CLI's extensions.
  around.variables.insert({{"workspaceFolder", around.project},
                           {"workspaceFolderBasename", around.project.filename()},
                           {"userHome", home},
                           {"pathSeparator", "/"},
                           {"/", "/"},
                           {"CURSOR_PLUGIN_ROOT", root},
                           {"extensionPath", root},
                           {"workspacePath", fs::current_path()}});
  return around;
} catch (const fs::filesystem_error& error) {
  return absl::ErrnoToStatus(error.code().value(), path);
}

// Reads one server's settings. Clients differ in their words, so a field may have several names.
class Entry {
 public:
  Entry(const Settings& file, Key key, const Surroundings& around)
      : file_(file), key_(std::move(key)), around_(around) {}

  bool IsEnabledServer() const {
    return std::ranges::any_of(
               file_.Names(key_),
               [](const std::string& field) {
                 return Has({"command", "url", "httpUrl", "serverUrl", "args", "type"}, field);
               }) &&
           file_.Get(Below(key_, "enabled")) != "false" &&
           file_.Get(Below(key_, "disabled")) != "true";
  }

  McpServer Server(const fs::path& project) {
    McpServer server{.name = key_.back(),
                     .launch = {.environment = Table({"env", "environment"})},
                     .folder = project / Text({"cwd"}),
                     .url = Text({"httpUrl", "url", "serverUrl"}),
                     .sse = Text({"type", "transport"}) == "sse",
                     .headers = Headers(),
                     .headers_command = Text({"headersHelper"}),
                     .only_tools = Words({"includeTools", "enabled_tools"}),
                     .excluded_tools = Words({"excludeTools", "disabled_tools", "disabledTools"})};
    if (!Words({"command"}).empty()) server.launch.arguments = Words({"command", "args"});
    if (const std::string file = Text({"envFile"}); !file.empty()) {
      AddVariablesOf(project / file, server.launch.environment);
    }
    server.launch.environment.insert(around_.exported.begin(), around_.exported.end());
    server.missing = missing_;
    return server;
  }

 private:
  using Names = std::initializer_list<const char*>;

  std::string Expand(const std::string& text) {
    if (!around_.expands) return text;
    for (size_t at = 0; (at = text.find("${", at)) != std::string::npos; ++at) {
      const std::string reference = text.substr(at, text.find('}', at) + 1 - at);
      const bool is_unset = reference.find(":-") == std::string::npos &&
                            cli::Expanded(reference, around_.variables).empty();
      if (is_unset) missing_.insert(reference);
    }
    return WithFiles(cli::Expanded(text, around_.variables));
  }

  // opencode's {file:PATH}.
  std::string WithFiles(const std::string& text) {
    constexpr std::string_view kOpening = "{file:";
    const size_t open = text.find(kOpening);
    const size_t close = text.find('}', open);
    if (close == std::string::npos) return text;
    std::string name = text.substr(open + kOpening.size(), close - open - kOpening.size());
    if (name.starts_with("~/")) name = cli::Expanded("${HOME}", around_.variables) + name.substr(1);
    const absl::StatusOr<std::string> contents = ReadFile(around_.folder / name);
    if (!contents.ok()) missing_.insert(name);
    return text.substr(0, open).append(Trim(contents.value_or(""))) + text.substr(close + 1);
  }

  void AddVariablesOf(const fs::path& dotenv, cli::Environment& environment) {
    const absl::StatusOr<std::string> text = ReadFile(dotenv);
    const auto file = ParseSettings(connect::Syntax::kDotenv, text.value_or(""), dotenv.native());
    if (!text.ok() || !file.ok()) {
      missing_.insert(dotenv);
      return;
    }
    for (const std::string& line : SplitList(WithoutByteOrderMark(*text), '\n')) {
      const std::vector<std::string> words = SplitList(line.substr(0, line.find('=')), ' ');
      const auto value = words.empty() ? std::nullopt : (*file)->Get({words.back()});
      if (value) environment.emplace(words.back(), *value);
    }
  }

  std::string Text(Names names) {
    for (const char* name : names) {
      if (const auto value = file_.Get(Below(key_, name))) return Expand(*value);
    }
    return "";
  }

  std::vector<std::string> Words(Names names) {
    std::vector<std::string> words;
    for (const char* name : names) {
      for (const std::string& word : file_.Items(Below(key_, name))) words.push_back(Expand(word));
    }
    return words;
  }

  cli::Environment Table(Names names) {
    cli::Environment table;
    for (const char* name : names) {
      const Key key = Below(key_, name);
      for (const std::string& each : file_.Names(key)) {
        table[each] = Expand(file_.Get(Below(key, each)).value_or(""));
      }
    }
    return table;
  }

  http::Headers Headers() {
    http::Headers headers;
    for (const auto& header : Table({"headers", "http_headers"})) headers.emplace_back(header);
    const auto value_of = [&](const std::string& variable) {
      if (!around_.variables.contains(variable)) missing_.insert(variable);
      return cli::Expanded("${" + variable + "}", around_.variables);
    };
    for (const auto& [header, variable] : Table({"env_http_headers"})) {
      headers.emplace_back(header, value_of(variable));
    }
    if (const std::string token = Text({"bearer_token_env_var"}); !token.empty()) {
      headers.emplace_back("Authorization", "Bearer " + value_of(token));
    }
    return headers;
  }

  const Settings& file_;
  Key key_;
  const Surroundings& around_;
  std::set<std::string> missing_;
};

// Where clients list their servers. A plugin's file may have them at its top.
std::vector<Key> ServerTables(const Settings& file) {
  std::vector<Key> tables = {
      {"mcpServers"}, {"mcp_servers"}, {"servers"}, {"context_servers"}, {"mcp", "servers"}};
  // Gemini CLI has settings under `mcp`, and VS Code a table; opencode has the servers themselves.
  if (file.Names(tables.back()).empty()) tables.push_back({"mcp"});
  for (const std::string& folder : file.Names({"projects"})) {
    tables.push_back({"projects", folder, "mcpServers"});
  }
  return tables;
}

// Whether every member is a server. Other files have a `command` here and there: a status line's, a
// hook's.
bool IsTableOfServers(const Settings& file, const std::string& path) {
  const auto is_server = [&](const std::string& name) {
    const std::string type = file.Get({name, "type"}).value_or("");
    const bool is_remote = Has({"http", "sse", "streamable-http"}, type) && file.Get({name, "url"});
    return name == "$schema" || is_remote ||
           (Has({"", "stdio"}, type) && file.Get({name, "command"}));
  };
  return path.ends_with(".mcp.json") || std::ranges::all_of(file.Names({}), is_server);
}

// Claude Code switches a server off in its project's entry, and Gemini CLI under `mcp`.
bool IsSwitchedOff(const Settings& file, const Key& table, const std::string& name) {
  const std::vector<std::string> allowed = file.Items({"mcp", "allowed"});
  return (!allowed.empty() && !Has(allowed, name)) || Has(file.Items({"mcp", "excluded"}), name) ||
         (table.size() == 3 && Has(file.Items({table[0], table[1], "disabledMcpServers"}), name));
}

}  // namespace

absl::StatusOr<std::vector<McpServer>> ParseMcpConfig(std::string text, const std::string& path,
                                                      const std::string& data_folder) {
  const bool is_toml = connect::SyntaxOf(path) == connect::Syntax::kToml;
  ASSIGN_OR_RETURN(const auto file,
                   ParseSettings(is_toml ? connect::Syntax::kToml : connect::Syntax::kJson,
                                 std::move(text), path));
  ASSIGN_OR_RETURN(Surroundings around, SurroundingsOf(path, data_folder));
  around.expands = !is_toml;
  std::vector<Key> tables = ServerTables(*file);
  if (IsTableOfServers(*file, path)) tables.emplace_back();

  std::vector<McpServer> servers;
  for (const Key& table : tables) {
    std::error_code gone;
    const bool of_project = table.size() == 3 && fs::is_directory(table[1], gone);
    for (const std::string& name : file->Names(table)) {
      Entry entry(*file, Below(table, name), around);
      if (entry.IsEnabledServer() && !IsSwitchedOff(*file, table, name) &&
          std::ranges::count(servers, name, &McpServer::name) == 0) {
        servers.push_back(entry.Server(of_project ? fs::path(table[1]) : around.project));
      }
    }
  }
  return servers;
}

}  // namespace secateur::audit
