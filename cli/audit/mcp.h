#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/audit/child.h"
#include "cli/audit/source.h"
#include "common/http/message/message.h"

namespace secateur::audit {

// A server on standard input and output, or, if it has a URL, on HTTP.
struct McpServer {
  std::string name;
  cli::Launch launch;
  std::string folder;
  std::string url;
  // It is known to speak the older HTTP+SSE, which is otherwise tried second.
  bool sse = false;
  http::Headers headers;
  // A shell command that prints further headers, as a JSON object.
  std::string headers_command;
  // The client's own filter of its tools. An empty `only_tools` lets all through.
  std::vector<std::string> only_tools;
  std::vector<std::string> excluded_tools;
  // Variables and files that its settings name and that are not there: the likely cause of a
  // failure.
  std::set<std::string> missing;
};

// Every page of its `tools/list`. No tool is called.
absl::StatusOr<Source> ListMcpTools(const McpServer& server, absl::Duration timeout);

// The tools that a plugin's built module registers when Node runs it.
absl::StatusOr<Source> ListPluginTools(const std::string& module, absl::Duration timeout);

}  // namespace secateur::audit
