// OpenAI Chat Completions, as OpenAI, Azure and most gateways speak it.
#include <algorithm>

#include "agent/dialect/dialect.h"
#include "agent/dialect/usage.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

using json::Value;

// The inner object of a tool, a tool choice or a call.
Value Declaration(Value entry) {
  return entry.Only(entry["type"].Is("custom") ? "custom" : "function");
}

void ReadTools(Value root, std::string_view key, Family family, Request& request) {
  const size_t container = request.AddToolArray(root, key, Request::kRoot);
  for (const Value entry : request.ToolsIn(container)) {
    const Value declaration = family == Family::kMain ? Declaration(entry) : entry;
    const Value name = declaration.Only("name");
    request.tools.push_back({
        .entry = entry,
        .declaration = declaration,
        .container = container,
        .name = {name ? name : entry["type"]},
        .family = family,
        .built_in = !declaration,
        .deferred = entry["defer_loading"].IsTrue(),
        .fixed = !name.IsString(),
        .constrained = declaration["strict"].IsTrue(),
    });
    request.NoteBreakpoint(entry["cache_control"]);
  }
}

void Require(Value name, Request& request) {
  request.unknown_choice |= !name.IsString();
  request.chosen.push_back({name});
}

void ReadChoice(Value root, Request& request) {
  const Value choice = request.Field(root, "tool_choice");
  request.AddDependent(choice);
  request.AddDependent(request.Field(root, "parallel_tool_calls"));
  request.needs_a_tool |= choice.Is("required");
  if (const Value allowed = choice["allowed_tools"]["tools"]; allowed.IsArray()) {
    for (const Value tool : allowed.Elements()) Require(Declaration(tool)["name"], request);
  } else if (choice.IsSet() && !choice.Is("auto") && !choice.Is("none") && !choice.Is("required")) {
    Require(Declaration(choice)["name"], request);
  }

  const Value legacy = request.Field(root, "function_call");
  request.AddDependent(legacy, Request::kRoot, Family::kOther);
  if (legacy.IsSet() && !legacy.Is("auto") && !legacy.Is("none")) Require(legacy["name"], request);
}

// Gateways carry Claude's thinking in these.
constexpr std::string_view kThinkingKeys[] = {"thinking_blocks", "reasoning_details"};

void ReadOwnMessage(Value message, History& history) {
  history.AddAnswer(message["content"]);
  for (const std::string_view key : kThinkingKeys) {
    for (const Value block : message[key].Elements()) history.AddSignature(block["signature"]);
  }
  for (const Value call : message["tool_calls"].Elements()) {
    history.AddCall({Declaration(call)["name"]}, Declaration(call));
    history.AddMark(call["id"]);
  }
  if (const Value call = message["function_call"]; call["name"]) {
    history.AddCall({call["name"]}, call);
  }
}

void ReadRequest(Value root, Request& request) {
  request.model = root["model"];
  ReadTools(root, "tools", Family::kMain, request);
  ReadTools(root, "functions", Family::kOther, request);
  ReadChoice(root, request);

  const Value messages = request.Field(root, "messages");
  request.prompt = {messages};
  for (const Value message : messages.Elements()) {
    const Value role = message["role"];
    const Value content = message["content"];
    if (role.Is("assistant")) {
      ReadOwnMessage(message, request.history);
    } else if (!role.Is("system") && !role.Is("developer")) {
      request.history.AddUser(content);
    }
    for (const Value part : content.Elements()) request.NoteBreakpoint(part["cache_control"]);
  }
}

// A stream names a call once, but some servers repeat the name, and some give every call index 0.
void ReadCall(Value call, Value name, uint64_t choice, Answer& answer) {
  if (!name.IsString() || name.Is("")) return;
  const Value id = call["id"];
  const bool new_place = answer.FirstSight(Mix(choice, call["index"].Int().value_or(-1)));
  const bool new_id = id.IsString() && !id.Is("") && answer.FirstSight(Hash(id.Raw()));
  if (new_place || new_id) answer.AddCall(name.String(), id);
}

void ReadAnswer(Value part, Answer& answer) {
  answer.failed |= part["error"].IsSet();
  answer.SetModel(part["model"]);
  for (const Value choice : part["choices"].Elements()) {
    const Value message = choice["delta"] ? choice["delta"] : choice["message"];
    const uint64_t index = choice["index"].Int().value_or(0);
    for (const Value call : message["tool_calls"].Elements()) {
      ReadCall(call, Declaration(call)["name"], index, answer);
    }
    ReadCall({}, message["function_call"]["name"], index, answer);
  }
  const Value usage = part["usage"];
  if (!usage["prompt_tokens"].IsSet()) return;
  ReadChatUsage(usage, answer);
  SetLabel(answer.Usage().service_tier, part["service_tier"]);
  answer.finished = true;
}

}  // namespace

const Dialect kChat = {
    .name = "chat",
    .read_request = ReadRequest,
    .call_keys = {.arguments = "arguments"},
    .tool_shape = R"({{"name":{name},"description":{description},"parameters":{schema}}})",
    .tool_wrapper = R"({{"type":"function","function":{}}})",
    .cache = CacheStyle::kAutomatic,
    .read_answer = ReadAnswer,
    .error_shape = kOpenAiErrorShape,
    .client_error = "invalid_request_error",
    .server_error = "server_error",
};

}  // namespace secateur::agent
