#include "server/advice/audience.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/lists.h"
#include "server/advice/shared_cache.h"

namespace secateur::tools {

bool IsLeftOut(const Weighed& tool) {
  return tool.weighing.verdict == v1::TOOL_VERDICT_REMOVE ||
         tool.weighing.verdict == v1::TOOL_VERDICT_DEFER;
}

int64_t SharedCacheLossOf(const WeighedTools& tools,
                          absl::FunctionRef<Edit(const Weighed&, size_t group)> edit_of) {
  SharedCacheLoss loss;
  for (const auto& [name, tool] : tools) {
    if (tool.coverage.all.shared_tool_micros + tool.coverage.all.shared_prompt_micros == 0)
      continue;
    for (const auto& [group, use] : tool.coverage.by_group) {
      loss.Add(group, tool.coverage.tokens, use, use.edit,
               std::max(use.edit, edit_of(tool, group)));
    }
  }
  return loss.Micros();
}

void AllowForSharedCache(Audience& audience, Basis basis) {
  const int64_t loss = SharedCacheLossOf(audience.tools, [](const Weighed& tool, size_t) {
    return IsLeftOut(tool) ? Edit::kLeftOut : Edit::kNone;
  });
  if (loss == 0) return;
  std::vector<Weighing*> causes;
  std::set<std::string> clients;
  int64_t saving = 0;
  for (auto& [name, tool] : audience.tools) {
    if (!IsLeftOut(tool) || tool.coverage.all.shared_tool_micros == 0) continue;
    causes.push_back(&tool.weighing);
    clients.insert(tool.coverage.clients.begin(), tool.coverage.clients.end());
    saving += tool.weighing.saving_micros + tool.weighing.equivalent_saving_micros;
  }
  const bool pays = Outweighs(saving, loss);
  const double share_left = pays ? 1 - Ratio(loss, saving) : 0;
  for (Weighing* weighing : causes) {
    for (int64_t* micros : {&weighing->saving_micros, &weighing->equivalent_saving_micros}) {
      *micros = std::llround(static_cast<double>(*micros) * share_left);
    }
    if (pays) continue;
    weighing->verdict = v1::TOOL_VERDICT_SHARED_CACHE;
    weighing->reason = "cutting it would lose a cache that others keep warm";
  }
  if (pays) audience.shared_cache_micros = loss;
  const auto dollars = [&](int64_t micros) {
    return fmt::format("${:.2f}", static_cast<double>(basis.Monthly(micros)) / 1e6);
  };
  audience.notes.push_back(
      fmt::format(
          "Unedited requests from {} read their tools from a prompt cache that others keep warm. "
          "After any edit they must write their own, which may cost {} a month. ",
          Join(std::vector(clients.begin(), clients.end())), dollars(loss)) +
      (pays ? "The savings shown are what is left after that."
            : fmt::format("Cutting {} would save only {}, so no cut is advised.",
                          Counted(std::ssize(causes), "tool"), dollars(saving))));
}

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
