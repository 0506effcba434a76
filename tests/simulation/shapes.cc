#include "tests/simulation/shapes.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tests/support/traffic/traffic.h"

namespace secateur::simulation {
namespace {

constexpr size_t kLongestText = 300;
constexpr size_t kLongestDescription = 120;
constexpr size_t kMostTools = 20;

void Shorten(boost::json::value& value, std::string_view key) {
  if (key == "input_schema" || key == "parameters" || key == "parametersJsonSchema") {
    value = {{"type", "object"}};
  } else if (boost::json::string* text = value.if_string()) {
    text->resize(std::min(text->size(), key == "description" ? kLongestDescription : kLongestText));
    std::ranges::replace_if(*text, [](char c) { return (c & 0x80) != 0; }, '?');
  } else if (boost::json::array* array = value.if_array()) {
    if (array->size() > kMostTools) array->resize(kMostTools);
    for (boost::json::value& element : *array) Shorten(element, "");
  } else if (boost::json::object* object = value.if_object()) {
    for (auto& member : *object) Shorten(member.value(), member.key());
  }
}

standin::Conversation Opening(std::string_view name, const char* model = nullptr) {
  const testing::Recorded recorded = testing::Traffic(name);
  boost::json::value body = boost::json::parse(recorded.body);
  Shorten(body, "");
  if (model != nullptr) body.as_object()["model"] = model;
  return standin::Conversation::Resume({recorded.target, serialize(body), recorded.headers})
      .value();
}

}  // namespace

std::vector<Shape> RecordedShapes() {
  const std::vector<std::string> opencode = {"x-session-id", "x-opencode-session-id"};
  const std::vector<std::string> codex = {"session-id", "thread-id"};
  return {
      {Opening("claude-code-default/01"), {"x-claude-code-session-id"}, "x-claude-code-agent-id"},
      {Opening("claude-code-2.0.77/01", "claude-opus-5-6"), {}, "", true},
      {Opening("codex-default/01"), codex},
      {Opening("codex-tools-mcp/01"), codex},
      {Opening("gemini-cli-resumed/01")},
      {Opening("opencode-chat/02", "gpt-5"), opencode},
      {Opening("opencode-anthropic-mcp/02", "claude-sonnet-5-5"), opencode},
      {Opening("sdk-anthropic-forced/01", "claude-fable-5-2"), {}, "", false, "get_weather"},
      {Opening("sdk-openai-forced/01"), {}, "", false, "get_weather"},
  };
}

const std::vector<std::string> kListable = {
    "Workflow",
    "Skill",
    "Edit",
    "ListAgents",
    "Glob",
    "Grep",
    "WebFetch",
    "wait",
    "clock__*",
    "send_message",
    "write_stdin",
    "list_mcp_*",
    "read_file",
    "glob",
    "grep*",
    "webfetch",
    "mcp_filesystem_read*",
    "get_time",
    "get_weather",
    "send_email",
    "book_hotel",
};

}  // namespace secateur::simulation
