#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace secateur::testing {

// A request that a real client sent, from tests/data/traffic.
struct Recorded {
  // Such as "claude-code-default/01".
  std::string name;
  // The path and the query.
  std::string target;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;

  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
};

Recorded Traffic(std::string_view name);
// By name.
std::vector<Recorded> AllTraffic();

// The same request from a client that has our MCP server, unless it has ToolSearch.
Recorded WithLoader(Recorded recorded);
// The full name of the loader that such a request has.
std::string LoaderIn(const Recorded& recorded);

}  // namespace secateur::testing
