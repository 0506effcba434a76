#include "demo/fleet/cast.h"

#include <fmt/format.h>

namespace secateur::sample {
namespace {

constexpr Tool kClaudeCodeTools[] = {
    {"Bash", 2900, 11},
    {"Read", 620, 14},
    {"Edit", 410, 7},
    {"Write", 270, 2},
    {"Grep", 830, 5},
    {"Agent", 1900, 0.6},
    {"WebFetch", 440, 0.4},
    {"WebSearch", 460, 0.3},
    {"NotebookEdit", 420, 0.9, "data"},
    {"Workflow", 5200},
    {"Artifact", 3400},
    {"DesignSync", 2100},
    {"ScheduleWakeup", 1150},
    {"CronCreate", 1020},
    {"CronDelete", 110},
    {"CronList", 70},
    {"EnterWorktree", 980},
    {"ExitWorktree", 620},
    {"PushNotification", 430},
    {"mcp__github__get_pull_request", 310, 0.8},
    {"mcp__github__search_code", 420, 0.5},
    {"mcp__github__create_repository", 290},
    {"mcp__wiki__search", 1350},
    {"mcp__wiki__create_page", 2400},
    {"mcp__wiki__update_database", 2150},
    {"mcp__browser__navigate", 380},
    {"mcp__browser__fill_form", 870},
    {"mcp__browser__take_screenshot", 760},
    {"mcp__tracker__search_issues", 1100},
    {"mcp__tracker__create_issue", 1650},
    {"mcp__warehouse__run_query", 1480, 1.6, "data"},
    {"mcp__warehouse__describe_table", 520, 0.7, "data"},
};

constexpr Tool kCodexTools[] = {
    {"exec_command", 410, 16},
    {"apply_patch", 380, 5},
    {"write_stdin", 190, 1},
    {"create_goal", 240},
};

constexpr const char* kTeams[] = {"payments", "search", "data",    "payments",
                                  "mobile",   "search", "platform"};

}  // namespace

Persona PersonaOf(int index) {
  const int seat = index % 50;
  const bool runner = seat >= 42;
  Persona persona{
      .name = fmt::format("{}-{:03}", runner ? "ci-runner" : "laptop", index + 1),
      .labels = {{"env", runner ? "ci" : "dev"}, {"team", runner ? "build" : kTeams[seat % 7]}},
      .client = "claude-code",
      .endpoint = runner ? std::string(kGateway) : "api.anthropic.com",
      .models = {runner || seat % 3 == 0 ? "claude-sonnet-5" : "claude-opus-5", "claude-haiku-4-5"},
      .subscription = seat == 11 || seat == 24 || seat == 38,
      .requests = runner ? 24.0 : 35.0 + seat * 37 % 60,
      .days_away = seat == 17 || seat == 33 ? seat / 5 : 0,
      .stuck = seat == 29};
  if (seat % 10 == 5 && !runner) {
    persona.client = "codex";
    persona.endpoint = "api.openai.com";
    persona.models[0] = "gpt-5.5";
    persona.models[1] = "gpt-5.4-mini";
  }
  // A model that no table knows, so that there is something unpriced to show.
  if (seat == 49) persona.models[1] = "in-house-coder";
  return persona;
}

std::span<const Tool> ToolsOf(const Persona& persona) {
  if (persona.client == "codex") return kCodexTools;
  return kClaudeCodeTools;
}

}  // namespace secateur::sample
