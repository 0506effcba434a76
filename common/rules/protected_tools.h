#pragma once

#include "common/rules/tool_id.h"

// Tools that a list cannot take away. A running conversation's bytes depend on these answers, so a
// change to them needs a new version in its pin, like a change to a schema rewrite.
namespace secateur::rules {

// Claude Code's own loader, which takes `select:NAME`.
bool IsToolSearch(const ToolId& tool);

// The agent's MCP server, through which a model loads deferred tools.
inline constexpr char kLoaderServer[] = "secateur";

// The `load_tools` that the agent serves over MCP, in any client's spelling.
bool IsServedLoader(const ToolId& tool);

// That, or an SDK program's own `load_tools`.
bool IsLoadTools(const ToolId& tool);

// Part of the way in which a client gets other tools: nothing is ever done to it for a list.
bool LoadsTools(const ToolId& tool);

// A client's core tools, those that start a subagent or a skill, and those that ask the user. A
// model that had to load these first would use them less.
bool IsNeverDeferred(const ToolId& tool);

}  // namespace secateur::rules
