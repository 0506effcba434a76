#pragma once

#include <string>
#include <string_view>

#include "agent/exchange/head.h"
#include "agent/proxy/upstreams.h"

// The MCP server whose one tool, `load_tools`, a model calls to get a deferred tool. The call only
// has to stand in the client's history, where the agent's edit finds it. So the server keeps no
// state, and any agent may answer any request. It speaks Streamable HTTP, both as it is since
// 2026-07-28 and with the handshake of the versions before.
namespace secateur::agent::proxy {

// `/mcp`, unless an upstream has that name, and `/.secateur/mcp`, which no upstream can have.
bool IsLoaderPath(std::string_view target, const Upstreams& upstreams);

struct McpAnswer {
  int status = 200;
  // JSON, or empty.
  std::string body;
};

McpAnswer AnswerMcp(const RequestHead& head, std::string_view body);

}  // namespace secateur::agent::proxy
