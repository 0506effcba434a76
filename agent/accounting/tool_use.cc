#include "agent/accounting/tool_use.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent {
namespace {

// Past this many in one conversation, further tools are not counted as called for the first time.
constexpr int kMaxCalledTools = 500;
// A loader's result, and the framing of the two messages.
constexpr int64_t kResultTokens = 20;

uint32_t NameHash(const ManifestSize::Tool& tool) {
  return static_cast<uint32_t>(Hash(tool.id.full()));
}

void FollowCalls(const RequestRecord& record, const ToolSizes& sizes,
                 v1::ConversationMemory& memory, ToolUse& use) {
  for (const std::string& name : record.calls) {
    const size_t* tool = sizes.manifest->Find(name);
    if (tool == nullptr) continue;
    use.calls.push_back(*tool);
    if (sizes.applied.Defers(*tool)) use.unloaded_calls.push_back(*tool);
    const uint32_t hash = NameHash(sizes.manifest->tools[*tool]);
    if (memory.called_tools_size() < kMaxCalledTools &&
        std::ranges::count(memory.called_tools(), hash) == 0) {
      memory.add_called_tools(hash);
      use.first_calls.push_back(*tool);
    }
  }
}

void FollowLoads(const RequestRecord& record, const ToolSizes& sizes,
                 v1::ConversationMemory& memory, ToolUse& use) {
  const bool knows_last_answer = memory.answered();
  v1::LoadHistory& history = *memory.mutable_loads();
  const std::vector<ManifestSize::Tool>& tools = sizes.manifest->tools;
  if (const CutSize::Share* deferrer = sizes.applied.Deferrer()) {
    history.set_list(deferrer->list);
    history.set_revision(deferrer->revision);
  }
  use.deferrer = {history.list(), history.revision()};
  use.loads = record.loaded_now;

  // ToolSearch also loads what the client defers, which would have cost a turn anyway.
  // A conversation that has come from another agent has no last answer here: suppose the worst.
  const bool asked = history.asking_tokens() > 0 || !knows_last_answer;
  use.is_extra_turn = asked && (history.asked_load_tools() || !use.loads.empty());
  use.asking_tokens = use.is_extra_turn ? history.asking_tokens() : 0;
  use.history_tokens = sizes.applied.loaded.empty() ? 0 : history.history_tokens();
  history.set_history_tokens(use.history_tokens + use.asking_tokens +
                             (use.loads.empty() ? 0 : kResultTokens));

  const auto loads = [&](size_t tool) {
    return tools[tool].is_loader || rules::IsToolSearch(tools[tool].id);
  };
  const bool only_asks = !use.calls.empty() && std::ranges::all_of(use.calls, loads) &&
                         record.usage && !record.usage->passes.empty();
  history.set_asking_tokens(
      only_asks ? std::max<int64_t>(record.usage->passes.back().tokens.output, 1) : 0);
  history.set_asked_load_tools(only_asks && tools[use.calls.front()].is_loader);
}

}  // namespace

ToolUse FollowToolUse(const RequestRecord& record, const ToolSizes* sizes,
                      v1::ConversationMemory& memory) {
  ToolUse use;
  if (sizes == nullptr) return use;
  FollowCalls(record, *sizes, memory, use);
  if (record.outcome == Outcome::kFailed) return use;
  use.opens = record.pin_state == PinState::kOpening && record.outcome == Outcome::kAnswered;
  if (record.applied && record.applied->loading != Loading::kNone) {
    FollowLoads(record, *sizes, memory, use);
  }
  return use;
}

}  // namespace secateur::agent
