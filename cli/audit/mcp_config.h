#pragma once

#include <string>
#include <vector>

#include "cli/audit/mcp.h"

namespace secateur::audit {

// The enabled servers in the settings of Claude Code, Claude Desktop, Codex, Cursor, Gemini CLI,
// opencode, VS Code or Zed, or in a plugin's file, as that client would start them. The file's
// place says which project or plugin it belongs to. `data_folder` is where a plugin may keep files.
// An error names `path` and the line.
absl::StatusOr<std::vector<McpServer>> ParseMcpConfig(std::string text, const std::string& path,
                                                      const std::string& data_folder);

}  // namespace secateur::audit
