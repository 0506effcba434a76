#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace secateur::audit {

// A plugin of Claude Code, Codex or Cursor, or an extension of Gemini CLI: what its manifest names,
// and what stands in the usual places.
struct PluginFolder {
  std::filesystem::path root;
  // Files that may list MCP servers.
  std::vector<std::string> configs;
  // Commands and subagents, which are offered to the model as skills are.
  std::vector<std::filesystem::path> prompts;
  // The defaults of its `userConfig`.
  std::map<std::string, std::string> options;
};

// Unset if the folder has neither a manifest nor a `.mcp.json`.
absl::StatusOr<std::optional<PluginFolder>> ReadPluginFolder(const std::filesystem::path& folder);

// The nearest folder above `file` that has a manifest, or else the file's own.
std::filesystem::path PluginRootOf(const std::filesystem::path& file);

}  // namespace secateur::audit
