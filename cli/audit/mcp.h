#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/audit/child.h"
#include "cli/audit/source.h"
#include "common/http/message/message.h"

namespace secateur::audit {

// A server on standard input and output, or, if it has a URL, on Streamable HTTP.
struct McpServer {
  std::string name;
  Launch launch;
  std::string url;
  http::Headers headers;
};

// Every page of its `tools/list`. No tool is called.
absl::StatusOr<Source> ListMcpTools(const McpServer& server, absl::Duration timeout);

// The enabled servers in the settings of Claude Code, Claude Desktop, Codex, Cursor, Gemini CLI,
// opencode or VS Code, with variables expanded. Unset if `text` is JSON of another kind. An error
// names `file` and the line.
absl::StatusOr<std::optional<std::vector<McpServer>>> ParseMcpConfig(std::string_view text,
                                                                     const std::string& file);

// The tools that a plugin's built module registers when Node runs it.
absl::StatusOr<Source> ListPluginTools(const std::string& module, absl::Duration timeout);

}  // namespace secateur::audit
