#include "agent/edit/plan.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/rules/judge.h"
#include "common/schema/compact.h"

namespace secateur::agent {
namespace {

void AddNames(std::span<const Name> names, std::vector<std::string>& sorted) {
  if (names.empty()) return;
  for (const Name& name : names) sorted.push_back(name.Full());
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
}

bool Has(const std::vector<std::string>& sorted, const rules::ToolId& name) {
  return std::binary_search(sorted.begin(), sorted.end(), name.full()) ||
         std::binary_search(sorted.begin(), sorted.end(), name.name());
}

// Empty if the rewrites find nothing to do.
std::string Compacted(const Tool& tool, const rules::Verdict& verdict, const FrozenLists& edition) {
  if (tool.built_in) return "";
  return schema::Compact(tool.entry.Raw(), {.enums = verdict.rewrites.enums,
                                            .patterns = verdict.rewrites.patterns,
                                            .constrained = tool.constrained,
                                            .version = edition.rewrite_version})
      .value_or("");
}

// Brings the first tool back if the plan would leave none in the prompt.
void KeepATool(const Request& request, Plan& plan, Cut& cut) {
  for (size_t i = 0; i < request.tools.size(); ++i) {
    if (InPrompt(request.tools[i], plan.actions[i])) return;
  }
  const auto first =
      std::ranges::find_if(plan.actions, [](Action a) { return a != Action::kKeep; });
  if (first == plan.actions.end()) return;
  const size_t index = first - plan.actions.begin();
  *first = Action::kKeep;
  plan.spared.push_back(request.tools[index].name.Full());
  std::erase_if(cut.tools, [&](const CutTool& tool) { return tool.index == index; });
}

// A tool that comes back deferred leaves the prompt's tools as they were without it.
uint64_t HashCut(const Request& request, const Plan& plan, const Cut& cut) {
  uint64_t hash = 0;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    if (InPrompt(tool, plan.actions[i])) hash = Mix(hash, Hash(tool.entry.Raw()));
  }
  for (const CutTool& tool : cut.tools) {
    if (!tool.compacted.empty()) hash = Mix(hash, Hash(tool.compacted));
  }
  return hash | 1;
}

}  // namespace

uint64_t HashTools(const Request& request) {
  uint64_t hash = request.tools.size();
  // The same array means other tools under Chat's legacy key.
  if (hash > 0) hash = Mix(hash, static_cast<uint64_t>(request.tools[0].family));
  for (const json::Value array : request.tool_arrays) hash = Mix(hash, Hash(array.Raw()));
  return hash;
}

std::vector<OfferedTool> OfferedTools(const Request& request) {
  std::vector<OfferedTool> tools;
  tools.reserve(request.tools.size());
  for (const Tool& tool : request.tools) {
    tools.push_back({tool.name.Id(), std::string(tool.entry.Raw()), tool.deferred});
  }
  return tools;
}

void RequiredTools::Spare(std::span<const Name> names) { AddNames(names, spared); }

uint64_t RequiredTools::Hash() const {
  uint64_t hash = 2 * spared.size() + (needs_a_tool ? 1 : 0);
  for (const std::string& name : spared) hash = Mix(hash, secateur::Hash(name));
  for (const std::string& name : referenced) hash = Mix(hash, secateur::Hash(name));
  return hash;
}

RequiredTools RequiredBy(const Request& request, std::vector<std::string> spared) {
  RequiredTools needs{.spared = std::move(spared)};
  needs.Spare(request.required);
  AddNames(request.referenced, needs.referenced);
  needs.needs_a_tool = request.needs_a_tool || !needs.referenced.empty();
  return needs;
}

Plan Decide(const Request& request, const FrozenLists& edition, const RequiredTools& needs) {
  Plan plan{.actions = std::vector(request.tools.size(), Action::kKeep)};
  if (edition.empty()) return plan;
  const rules::Judge judge(edition.lists.lists(), {.modes = rules::Modes::kAllEnforced});
  Cut cut;
  for (size_t i = 0; i < request.tools.size(); ++i) {
    const Tool& tool = request.tools[i];
    if (tool.fixed || tool.deferred) continue;
    const rules::ToolId name = tool.name.Id();
    const rules::Verdict verdict = judge.Of(name);
    if (verdict.action == rules::Action::kKeep) continue;

    CutTool taken{.index = i, .list = verdict.list->name(), .revision = verdict.list->revision()};
    if (verdict.action != rules::Action::kRemove) {
      taken.action = rules::Action::kCompact;
      taken.compacted = Compacted(tool, verdict, edition);
      if (taken.compacted.empty()) continue;
      plan.actions[i] = Action::kCompact;
      cut.tools.push_back(std::move(taken));
    } else if (Has(needs.spared, name)) {
      plan.spared.push_back(name.full());
    } else if (Has(needs.referenced, name)) {
      plan.actions[i] = Action::kDefer;
    } else {
      plan.actions[i] = Action::kRemove;
      cut.tools.push_back(std::move(taken));
    }
  }
  if (needs.needs_a_tool) KeepATool(request, plan, cut);
  std::ranges::sort(plan.spared);

  if (std::ranges::any_of(plan.actions, [](Action a) { return a != Action::kKeep; })) {
    cut.hash = HashCut(request, plan, cut);
    plan.cut = std::make_shared<const Cut>(std::move(cut));
  }
  return plan;
}

}  // namespace secateur::agent
