#pragma once

#include <string>
#include <vector>

#include "cli/audit/child.h"
#include "cli/audit/source.h"
#include "common/http/message/message.h"

namespace secateur::audit {

// A server on standard input and output, or, if it has a URL, on Streamable HTTP.
struct McpServer {
  std::string name;
  cli::Launch launch;
  std::string folder;
  std::string url;
  http::Headers headers;
};

// Every page of its `tools/list`. No tool is called.
absl::StatusOr<Source> ListMcpTools(const McpServer& server, absl::Duration timeout);

// The enabled servers in the settings of Claude Code, Claude Desktop, Codex, Cursor, Gemini CLI,
// opencode or VS Code, with variables expanded. An error names `path` and the line.
absl::StatusOr<std::vector<McpServer>> ParseMcpConfig(std::string text, const std::string& path);

// The tools that a plugin's built module registers when Node runs it.
absl::StatusOr<Source> ListPluginTools(const std::string& module, absl::Duration timeout);

}  // namespace secateur::audit
