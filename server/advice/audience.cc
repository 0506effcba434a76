#include "server/advice/audience.h"

#include <algorithm>

#include "common/rules/catalog.h"
#include "common/rules/lists.h"

namespace secateur::tools {

bool IsNameable(const std::string& client) {
  return std::ranges::count(rules::ClientNames(), client) > 0;
}

std::string ServerOf(const std::string& name, const Coverage& tool) {
  return catalog::ServerGlob(*tool.clients.begin(), name);
}

std::vector<const Weighed*> Covered(const WeighedTools& tools, const std::string& glob) {
  const std::string stem = glob.substr(0, glob.size() - 1);
  std::vector<const Weighed*> covered;
  for (auto tool = tools.lower_bound(stem); tool != tools.end() && tool->first.starts_with(stem);
       ++tool) {
    covered.push_back(&tool->second);
  }
  return covered;
}

v1::ToolVerdict VerdictOfServer(std::span<const Weighed* const> tools) {
  std::set<v1::ToolVerdict> verdicts;
  bool called = false;
  for (const Weighed* tool : tools) {
    verdicts.insert(tool->weighing.verdict);
    called = called || tool->coverage.all.calls > 0;
  }
  if (verdicts.contains(v1::TOOL_VERDICT_DEFER)) {
    verdicts.erase(v1::TOOL_VERDICT_SMALL);
    verdicts.erase(v1::TOOL_VERDICT_DEFERRED);
  }
  if (verdicts.size() == 1) return *verdicts.begin();
  if (called) return v1::TOOL_VERDICT_USED;
  return verdicts.contains(v1::TOOL_VERDICT_THIN) ? v1::TOOL_VERDICT_THIN : v1::TOOL_VERDICT_KEPT;
}

}  // namespace secateur::tools
