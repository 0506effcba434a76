#include "common/rules/protected_tools.h"

#include <algorithm>

namespace secateur::rules {
namespace {

constexpr std::string_view kServedLoaders[] = {
    "mcp__secateur__load_tools",  // Claude Code, and Codex with its namespace
    "mcp_secateur_load_tools",    // Gemini CLI
    "secateur_load_tools",        // opencode
};

constexpr std::string_view kNeverDeferred[] = {
    // Claude Code
    "Read", "Write", "Edit", "MultiEdit", "Bash", "PowerShell", "Glob", "Grep", "LS",
    "ExitPlanMode", "Agent", "Task", "Skill", "SlashCommand", "AskUserQuestion", "StructuredOutput",
    // Codex
    "exec", "wait", "exec_command", "write_stdin", "shell", "shell_command", "local_shell",
    "apply_patch", "view_image", "tool_search", "spawn_agent", "request_user_input",
    "request_user_input_async", "send_message_to_user_async", "request_permissions",
    // Gemini CLI
    "read_file", "read_many_files", "write_file", "replace", "run_shell_command", "list_directory",
    "glob", "grep_search", "search_file_content", "exit_plan_mode", "complete_task", "invoke_agent",
    "activate_skill", "ask_user",
    // opencode
    "read", "write", "edit", "multiedit", "patch", "bash", "grep", "list", "task", "skill",
    "question",
    // SDK programs
    "load_tools"};

}  // namespace

bool IsToolSearch(const ToolId& tool) { return tool.full() == "ToolSearch"; }

bool IsServedLoader(const ToolId& tool) {
  return std::ranges::count(kServedLoaders, tool.full()) > 0;
}

bool IsLoadTools(const ToolId& tool) { return tool.full() == "load_tools" || IsServedLoader(tool); }

bool LoadsTools(const ToolId& tool) {
  return IsToolSearch(tool) || tool.full() == "DeferredToolPlaceholder" || IsServedLoader(tool);
}

bool IsNeverDeferred(const ToolId& tool) {
  // An MCP server's `read_file` is not the client's.
  return !tool.space().starts_with("mcp__") && std::ranges::count(kNeverDeferred, tool.name()) > 0;
}

}  // namespace secateur::rules
