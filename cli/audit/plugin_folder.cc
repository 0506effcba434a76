#include "cli/audit/plugin_folder.h"

#include <algorithm>

#include "cli/connect/settings/syntax.h"
#include "common/base/status.h"
#include "common/system/files.h"

namespace secateur::audit {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> ManifestIn(const fs::path& folder) {
  for (const char* name : {".claude-plugin/plugin.json", ".codex-plugin/plugin.json",
                           ".cursor-plugin/plugin.json", "gemini-extension.json"}) {
    std::error_code unknown;
    if (fs::is_regular_file(folder / name, unknown)) return folder / name;
  }
  return std::nullopt;
}

void AddMarkdown(const fs::path& place, std::vector<fs::path>& files) {
  if (fs::is_regular_file(place)) files.push_back(place);
  if (!fs::is_directory(place)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(place)) {
    if (entry.path().extension() == ".md") files.push_back(entry.path());
  }
}

absl::Status AddManifest(const fs::path& manifest, PluginFolder& plugin) {
  ASSIGN_OR_RETURN(std::string text, ReadFile(manifest));
  ASSIGN_OR_RETURN(const auto file,
                   ParseSettings(connect::Syntax::kJson, std::move(text), manifest.native()));
  if (!file->Names({"mcpServers"}).empty()) plugin.configs.push_back(manifest);
  for (const std::string& config : file->Items({"mcpServers"})) {
    plugin.configs.push_back((plugin.root / config).lexically_normal());
  }
  for (const char* field : {"commands", "agents"}) {
    for (const std::string& place : file->Items({field})) {
      AddMarkdown(plugin.root / place, plugin.prompts);
    }
  }
  for (const std::string& option : file->Names({"userConfig"})) {
    if (const auto value = file->Get({"userConfig", option, "default"})) {
      plugin.options[option] = *value;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<PluginFolder>> ReadPluginFolder(const fs::path& folder) try {
  PluginFolder plugin{.root = folder};
  const std::optional<fs::path> manifest = ManifestIn(folder);
  if (manifest) RETURN_IF_ERROR(AddManifest(*manifest, plugin));
  for (const char* name : {".mcp.json", "mcp.json"}) {
    const std::string usual = (folder / name).lexically_normal();
    const bool counts = manifest || name[0] == '.';
    if (counts && fs::exists(usual) && std::ranges::count(plugin.configs, usual) == 0) {
      plugin.configs.push_back(usual);
    }
  }
  if (!manifest && plugin.configs.empty()) return std::nullopt;
  for (const char* name : {"commands", "agents"}) AddMarkdown(folder / name, plugin.prompts);
  return plugin;
} catch (const fs::filesystem_error& error) {
  return absl::ErrnoToStatus(error.code().value(), folder.native());
}

fs::path PluginRootOf(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (ManifestIn(folder)) return folder;
  }
  return file.parent_path();
}

}  // namespace secateur::audit
