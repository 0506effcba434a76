#include "tests/simulation/shapes.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "demo/standin/provider.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::simulation {
namespace {

constexpr size_t kLongestText = 300;
constexpr size_t kLongestDescription = 280;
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

Shape ShapeOf(std::string_view name, const char* model, bool with_loader) {
  testing::Recorded recorded = testing::Traffic(name);
  boost::json::value body = boost::json::parse(recorded.body);
  Shorten(body, "");
  if (model != nullptr) body.as_object()["model"] = model;
  recorded.body = serialize(body);
  if (with_loader) recorded = testing::WithLoader(recorded);
  Shape shape{
      standin::Conversation::Resume({recorded.target, recorded.body, recorded.headers}).value()};
  if (model == nullptr || !kAliases.contains(model)) {
    shape.opening.SetHeader("Host", "api.anthropic.com");
  }

  standin::Receipt receipt;
  standin::Provider({.aliases = kAliases}).Handle(shape.opening.Next(), &receipt);
  const std::string loader = testing::LoaderIn(recorded);
  for (const std::string& tool : receipt.question.tools) {
    if (tool == loader) {
      shape.loader = loader;
    } else if (tool != "web_search" && receipt.question.Shows(tool)) {
      shape.tools.push_back(tool);
    }
  }
  return shape;
}

}  // namespace

const std::map<std::string, std::string> kAliases = {{"claude-opus-1m", "claude-opus-5-6"},
                                                     {"claude-opus-4-5", "claude-opus-5-6"}};

std::vector<Shape> RecordedShapes(bool loaders) {
  const std::vector<std::string> claude = {"x-claude-code-session-id"};
  const std::vector<std::string> opencode = {"x-session-id", "x-opencode-session-id"};
  const std::vector<std::string> codex = {"session-id", "thread-id"};
  std::vector<Shape> shapes;
  const auto add = [&](std::string_view name, const char* model,
                       const std::vector<std::string>& id_headers = {}) -> Shape& {
    shapes.push_back(ShapeOf(name, model, loaders));
    shapes.back().id_headers = id_headers;
    return shapes.back();
  };
  add("claude-code-default/01", nullptr, claude).subagent_header = "x-claude-code-agent-id";
  add("claude-code-2.0.77/01", "claude-opus-5-6").id_in_body = true;
  add("codex-default/01", nullptr, codex);
  add("codex-tools-mcp/01", nullptr, codex);
  add("codex-tools-mcp/01", "gpt-6.1-sol", codex);
  add("gemini-cli-resumed/01", nullptr);
  add("opencode-chat/02", "gpt-5", opencode);
  add("opencode-anthropic-mcp/02", "claude-sonnet-5-5", opencode);
  add("opencode-anthropic-mcp/02", "claude-opus-1m", opencode);
  add("opencode-anthropic-mcp/02", "claude-opus-4-5", opencode);
  add("sdk-anthropic-forced/01", "claude-fable-5-2").forced = "get_weather";
  add("sdk-openai-forced/01", nullptr).forced = "get_weather";
  return shapes;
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
