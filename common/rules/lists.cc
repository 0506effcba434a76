#include "common/rules/lists.h"

#include <algorithm>

#include "common/base/text.h"

namespace secateur::rules {
namespace {

constexpr struct {
  std::string_view prefix;
  std::string_view client;
  // What must also be somewhere in the header.
  std::string_view mark;
} kUserAgents[] = {
    {"claude-cli/", "claude-agent-sdk", "agent-sdk/"},
    {"claude-cli/", "claude-agent-sdk", ", sdk-ts"},
    {"claude-cli/", "claude-agent-sdk", ", sdk-py"},
    {"claude-cli/", "claude-code"},
    {"claude-code/", "claude-code"},
    {"codex", "codex"},
    {"geminicli", "gemini-cli"},
    {"opencode/", "opencode"},
    {"anthropic", "anthropic-sdk"},
    {"asyncanthropic", "anthropic-sdk"},
    {"openai/", "openai-sdk"},
    {"asyncopenai/", "openai-sdk"},
    {"azureopenai/", "openai-sdk"},
    {"asyncazureopenai/", "openai-sdk"},
    {"google-genai-sdk/", "gemini-sdk"},
    {"langchain", "langchain"},
    {"", "ai-sdk", "ai-sdk/"},
    {"", "other"},
};

}  // namespace

std::span<const std::string> ClientNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> distinct;
    for (const auto& known : kUserAgents) {
      if (distinct.empty() || distinct.back() != known.client) distinct.emplace_back(known.client);
    }
    return distinct;
  }();
  return names;
}

std::string_view ClientOf(std::string_view user_agent) {
  return std::ranges::find_if(kUserAgents,
                              [&](const auto& known) {
                                return EqualsIgnoringCase(user_agent.substr(0, known.prefix.size()),
                                                          known.prefix) &&
                                       user_agent.find(known.mark) != std::string_view::npos;
                              })
      ->client;
}

std::string_view FamilyOf(std::string_view client) {
  if (client == "claude-agent-sdk") return "claude-code";
  return client == "ai-sdk" || client == "langchain" ? "other" : client;
}

bool IsObserved(const v1::ToolList& list) { return list.mode() == v1::MODE_OBSERVE; }

bool HasCacheSwitch(const v1::ToolList& list, std::string_view word) {
  return std::ranges::count(list.cache(), word) > 0;
}

bool NamesPath(const v1::ToolList& list, std::string_view path) {
  return std::ranges::any_of(list.paths(),
                             [&](const std::string& named) { return path.ends_with(named); });
}

}  // namespace secateur::rules
