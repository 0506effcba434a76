#include "tests/agent/accounting/records.h"

#include "common/base/hash.h"

namespace secateur::testing {

std::shared_ptr<const agent::Manifest> ManifestOf(const std::vector<std::string>& names) {
  std::string definition;
  for (int64_t i = 0; i < kToolTokens; ++i) definition += " word";
  auto manifest = std::make_shared<agent::Manifest>();
  for (const std::string& name : names) {
    manifest->hash = Mix(manifest->hash, Hash(name));
    manifest->tools.push_back({rules::ToolId(name), definition});
  }
  return manifest;
}

std::shared_ptr<const agent::Cut> CutOf(std::vector<agent::CutTool> tools) {
  uint64_t hash = 1;
  for (const agent::CutTool& tool : tools) hash = Mix(hash, tool.index);
  return std::make_shared<agent::Cut>(agent::Cut{hash, std::move(tools)});
}

agent::RequestRecord Record(const pricing::Tokens& tokens, const std::string& conversation) {
  static const auto kManifest = ManifestOf({"Read", "Workflow", "Cron"});
  static const auto kLists =
      std::make_shared<std::vector<agent::ListRevision>>(1, agent::ListRevision{"default", 1});
  return {.start = Noon(),
          .end = Noon(),
          .conversation = conversation,
          .pin_state = agent::PinState::kPinned,
          .client = "claude-code",
          .dialect = &agent::kAnthropic,
          .host = "api.anthropic.com",
          .model = "claude-opus-5",
          .requested_model = "claude-opus-5",
          .manifest = kManifest,
          .lists = kLists,
          .received_bytes = 20'000,
          .sent_bytes = 20'000,
          .asks_caching = tokens.Prompt() > tokens.input,
          .status = 200,
          .usage = pricing::Usage{.passes = {{.tokens = tokens}}}};
}

agent::RequestRecord Pruned(const pricing::Tokens& tokens, const std::string& conversation) {
  static const auto kCut = CutOf({{1, "default", 1}});
  agent::RequestRecord record = Record(tokens, conversation);
  record.applied = kCut;
  record.sent_bytes = 15'000;
  return record;
}

}  // namespace secateur::testing
