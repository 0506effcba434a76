#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <boost/json/stream_parser.hpp>
#include <toml++/toml.h>

#include "cli/audit/mcp.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::audit {
namespace {

using Json = boost::json::value;

const Json& Member(const Json& object, std::string_view key) {
  static const Json kNull;
  const Json* member = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return member == nullptr ? kNull : *member;
}

// The first of the keys that is set; clients differ in their words.
const Json& Member(const Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!Member(object, key).is_null()) return Member(object, key);
  }
  return Member(object, "");
}

std::string Variable(const std::string& name, const std::string& fallback = "") {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? fallback : value;
}

// ${NAME}, ${NAME:-default}, ${env:NAME} and {env:NAME}.
std::string Text(const Json& value) {
  if (!value.is_string()) return value.is_int64() ? std::to_string(value.get_int64()) : "";
  std::string text(value.get_string());
  for (size_t open = 0; (open = text.find('{', open)) != std::string::npos; ++open) {
    const size_t close = text.find('}', open);
    std::string name = text.substr(open + 1, close - open - 1);
    const bool has_dollar = open > 0 && text[open - 1] == '$';
    if (close == std::string::npos || !(has_dollar || name.starts_with("env:"))) continue;
    if (name.starts_with("env:")) name.erase(0, 4);
    const size_t dash = std::min(name.find(":-"), name.size());
    const std::string expanded =
        Variable(name.substr(0, dash), name.substr(std::min(dash + 2, name.size())));
    if (has_dollar) --open;
    text.replace(open, close + 1 - open, expanded);
    open += expanded.size() - 1;
  }
  return text;
}

std::map<std::string, std::string> Texts(const Json& object) {
  std::map<std::string, std::string> texts;
  if (!object.is_object()) return texts;
  for (const auto& [key, value] : object.get_object()) texts[key] = Text(value);
  return texts;
}

absl::StatusOr<McpServer> ServerOf(const std::string& name, const Json& entry) {
  McpServer server{.name = name, .url = Text(Member(entry, {"httpUrl", "url", "serverUrl"}))};
  for (const Json* words : {&Member(entry, "command"), &Member(entry, "args")}) {
    if (words->is_string()) server.launch.arguments.push_back(Text(*words));
    if (!words->is_array()) continue;
    for (const Json& word : words->get_array()) server.launch.arguments.push_back(Text(word));
  }
  server.launch.environment = Texts(Member(entry, {"env", "environment"}));
  server.launch.folder = Text(Member(entry, "cwd"));
  for (const auto& header : Texts(Member(entry, {"headers", "http_headers"}))) {
    server.headers.emplace_back(header);
  }
  if (const std::string token = Text(Member(entry, "bearer_token_env_var")); !token.empty()) {
    server.headers.emplace_back("Authorization", "Bearer " + Variable(token));
  }
  if (server.url.empty() &&
      (Member(entry, "command").is_null() || server.launch.arguments.empty())) {
    return Invalid("MCP server {} has neither a command nor a URL", Printable(name));
  }
  return server;
}

absl::StatusOr<Json> ParseJson(std::string_view text, const std::string& file) {
  boost::json::parse_options options;
  options.max_depth = 256;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  boost::json::stream_parser parser({}, options);
  boost::json::error_code error;
  const size_t read = parser.write(text.data(), text.size(), error);
  if (!error) parser.finish(error);
  if (!error) return parser.release();
  if (text.find('\0') != std::string_view::npos) {
    return Invalid("{}: is not UTF-8 text; save it as UTF-8", file);
  }
  return Invalid("{}:{}: is not JSON in UTF-8: {}", file,
                 std::ranges::count(text.substr(0, read), '\n') + 1, error.message());
}

absl::StatusOr<Json> ParseToml(std::string_view text, const std::string& file) try {
  std::ostringstream json;
  json << toml::json_formatter(toml::parse(text));
  return ParseJson(json.str(), file);
} catch (const toml::parse_error& error) {
  return Invalid("{}:{}: {}", file, error.source().begin.line, error.description());
}

}  // namespace

absl::StatusOr<std::optional<std::vector<McpServer>>> ParseMcpConfig(std::string_view text,
                                                                     const std::string& file) {
  ASSIGN_OR_RETURN(const Json root, Lowercase(file).ends_with(".toml") ? ParseToml(text, file)
                                                                       : ParseJson(text, file));
  std::vector<const Json*> tables = {
      &Member(root, {"mcpServers", "mcp_servers", "servers", "mcp"})};
  if (const Json& projects = Member(root, "projects"); projects.is_object()) {
    for (const auto& [folder, project] : projects.get_object()) {
      tables.push_back(&Member(project, "mcpServers"));
    }
  }
  std::erase_if(tables, [](const Json* table) { return !table->is_object(); });
  if (tables.empty()) return std::nullopt;
  std::vector<McpServer> servers;
  for (const Json* table : tables) {
    for (const auto& [name, entry] : table->get_object()) {
      if (!entry.is_object() || Member(entry, "enabled") == false ||
          Member(entry, "disabled") == true ||
          std::ranges::count(servers, std::string(name), &McpServer::name) > 0) {
        continue;
      }
      absl::StatusOr<McpServer> server = ServerOf(name, entry);
      RETURN_IF_ERROR(Within(file, server.status()));
      servers.push_back(*std::move(server));
    }
  }
  return servers;
}

}  // namespace secateur::audit
