#include "cli/tools/layouts.h"

#include <cstdlib>

#include "common/base/text.h"

namespace secateur::scan {
namespace {

namespace fs = std::filesystem;

fs::path Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path FolderFrom(const char* variable, const char* below_home) {
  return Variable(variable).empty() ? Variable("HOME") / below_home : Variable(variable);
}

bool IsNamed(const fs::path& file, std::string_view glob) {
  return GlobMatches(glob, file.filename().native());
}

// Whether `folder` is one of the two above the file.
bool IsIn(const fs::path& file, std::string_view folder) {
  return IsNamed(file.parent_path(), folder) || IsNamed(file.parent_path().parent_path(), folder);
}

// Also with a further ending: Codex compresses idle sessions, and clients set copies aside.
bool IsJsonLines(const fs::path& file) {
  return IsNamed(file, "*.jsonl") || IsNamed(file, "*.jsonl.*");
}

FileKind KindInClaudeCode(const fs::path& file) {
  // A workflow's journal has its steps' results. Their calls are in the subagents' transcripts.
  if (IsJsonLines(file) && !IsNamed(file, "journal.jsonl")) return FileKind::kJsonLines;
  return FileKind::kOther;
}

FileKind KindInCodex(const fs::path& file) {
  if (IsJsonLines(file)) return FileKind::kJsonLines;
  if (!IsNamed(file, "rollout-*")) return FileKind::kOther;
  return file.extension() == ".json" ? FileKind::kJson : FileKind::kUnknown;
}

FileKind KindInGeminiCli(const fs::path& file) {
  if (IsJsonLines(file)) return FileKind::kJsonLines;
  if (!IsIn(file, "chats") && !IsNamed(file, "session-*.json")) return FileKind::kOther;
  return IsNamed(file, "*.json*") ? FileKind::kJson : FileKind::kUnknown;
}

FileKind KindInOpencode(const fs::path& file) {
  if (IsNamed(file, "*.db")) return FileKind::kDatabase;
  // storage/part/MESSAGE/PART.json, and before that storage/session/part/SESSION/MESSAGE/PART.json.
  const bool is_part = IsIn(file, "part") || IsIn(file.parent_path(), "part");
  return is_part && file.extension() == ".json" ? FileKind::kJson : FileKind::kOther;
}

}  // namespace

Layout LayoutOf(const std::string& client) {
  if (client == "codex") {
    const fs::path home = FolderFrom("CODEX_HOME", ".codex");
    return {kCodexRows, {home / "sessions", home / "archived_sessions"}, {}, KindInCodex};
  }
  if (client == "gemini-cli") {
    // The second is for its sandbox on macOS.
    const fs::path home = FolderFrom("GEMINI_CLI_HOME", "");
    return {kGeminiCliRows,
            {home / ".gemini/tmp", home / ".cache/.gemini/tmp"},
            {"bin", "checkpoints", "logs", "memory", "plans", "tool-outputs"},
            KindInGeminiCli};
  }
  if (client == "opencode") {
    const fs::path data = FolderFrom("XDG_DATA_HOME", ".local/share") / "opencode";
    return {kOpencodeRows,
            {data, data / Variable("OPENCODE_DB")},
            {"bin", "log", "repos", "snapshot", "tool-output", "worktree"},
            KindInOpencode};
  }
  // Some versions used the second.
  std::vector<std::string> folders = {FolderFrom("CLAUDE_CONFIG_DIR", ".claude") / "projects"};
  if (Variable("CLAUDE_CONFIG_DIR").empty()) {
    folders.push_back(FolderFrom("XDG_CONFIG_HOME", ".config") / "claude/projects");
  }
  return {kClaudeCodeRows, folders, {"memory", "session-memory", "tool-results"}, KindInClaudeCode};
}

}  // namespace secateur::scan
