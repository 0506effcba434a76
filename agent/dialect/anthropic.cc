// Anthropic Messages, also as Vertex and Bedrock's InvokeModel carry it.
#include <algorithm>

#include "agent/dialect/dialect.h"
#include "agent/dialect/prompt.h"
#include "agent/dialect/usage.h"

namespace secateur::agent {
namespace {

using json::Value;

bool TypeStartsWith(Value type, std::string_view prefix) {
  return type.IsString() && type.Raw().substr(1).starts_with(prefix);
}

// web_fetch may say whose results its addresses can come from.
void ReadUrlSources(Value sources, Request& request) {
  for (const Value source : sources.Members()) {
    for (const Value tool : source["tools"].Elements()) request.required.push_back({tool["name"]});
  }
}

void ReadTools(Value root, Request& request) {
  const size_t container = request.AddToolArray(root, "tools", Request::kRoot);
  bool called_from_code = false;
  for (const Value entry : request.ToolsIn(container)) {
    const Value type = entry["type"];
    const Value name = entry.Only("name");
    request.tools.push_back({
        .entry = entry,
        .declaration = entry,
        .container = container,
        .name = {name ? name : type},
        .built_in = type.IsSet() && !type.Is("custom"),
        .deferred = entry["defer_loading"].IsTrue(),
        .fixed = !name.IsString() || TypeStartsWith(type, "tool_search_tool"),
        .called_from_code = entry["allowed_callers"].IsArray(),
        .constrained = entry["strict"].IsTrue(),
    });
    const Tool& tool = request.tools.back();
    // The provider refuses a request whose tools are all deferred.
    request.needs_a_tool |= tool.deferred;
    called_from_code |= tool.called_from_code;
    if (tool.built_in) ReadUrlSources(entry["url_sources"], request);
    if (TypeStartsWith(type, "wait_")) request.required_later.push_back(tool.name);
    request.NoteBreakpoint(entry["cache_control"]);
  }
  if (!called_from_code) return;
  for (Tool& tool : request.tools) {
    tool.fixed |= TypeStartsWith(tool.entry["type"], "code_execution");
  }
}

void ReadChoice(Value root, Request& request) {
  const Value choice = request.Field(root, "tool_choice");
  request.AddDependent(choice);
  const Value type = choice["type"];
  request.needs_a_tool |= type.Is("any");
  if (type.Is("tool") && choice["name"].IsString()) {
    request.chosen.push_back({choice["name"]});
  } else if (choice.IsSet() && !type.Is("auto") && !type.Is("any") && !type.Is("none")) {
    request.unknown_choice = true;
  }
}

void ReadReferences(Value blocks, Request& request) {
  for (const Value block : blocks.Elements()) {
    if (block["type"].Is("tool_reference")) request.referenced.push_back({block["tool_name"]});
  }
}

// A `tool_addition` or `tool_removal`.
void ReadToolChange(Value change, Request& request) {
  const Value tool = change["tool"];
  if (tool["type"].Is("tool_reference")) request.referenced.push_back({tool["name"]});
  ReadUrlSources(tool["definition"]["url_sources"], request);
}

void ReadResult(Value result, Request& request) {
  request.history.AddResult(result);
  ReadReferences(result["content"], request);
  // A call that is still running needs the wait tool.
  if (!request.required_later.empty() && result["status"].Is("running")) {
    request.required.push_back(request.required_later.front());
  }
}

// Talking to its vendor, Claude Code opens `system` with a line that has a checksum of the body.
bool HasChecksum(Value system) {
  for (const Value block : system.Elements()) {
    return IsBillingBlock(block) && block["text"].Raw().find(" cch=") != std::string_view::npos;
  }
  return false;
}

void ReadBlock(Value block, Request& request) {
  History& history = request.history;
  const Value type = block["type"];
  if (!request.breakpoint) request.NoteBreakpoint(block["cache_control"]);
  if (type.Is("text")) return;
  if (type.Is("tool_result")) {
    ReadResult(block, request);
  } else if (type.Is("tool_use") || type.Is("server_tool_use")) {
    history.AddCall({block["name"]}, block);
    history.AddMark(block["id"]);
  } else if (type.Is("thinking")) {
    history.AddSignature(block["signature"]);
  } else if (type.Is("redacted_thinking")) {
    history.AddSignature(block["data"]);
  } else if (type.Is("tool_search_tool_result")) {
    ReadReferences(block["content"]["tool_references"], request);
  } else if (type.Is("compaction")) {
    for (const Value change : block["tool_changes"].Elements()) ReadToolChange(change, request);
  } else {
    ReadToolChange(block, request);
  }
}

void ReadRequest(Value root, Request& request) {
  request.model = root["model"];
  ReadTools(root, request);
  ReadChoice(root, request);

  // Claude Code 2.0 names its session nowhere else.
  const Value user = root["metadata"]["user_id"];
  if (user.Raw().find("_session_") != std::string_view::npos) request.session = user;

  const Value system = root["system"];
  const Value messages = request.Field(root, "messages");
  request.prompt = {system, messages};
  request.attested = HasChecksum(system);
  for (const Value block : system.Elements()) request.NoteBreakpoint(block["cache_control"]);
  History& history = request.history;
  for (const Value message : messages.Elements()) {
    const Value role = message["role"];
    const Value content = message["content"];
    if (role.Is("assistant")) history.AddAnswer(content);
    if (role.Is("user")) history.AddUser(content);
    for (const Value block : content.Elements()) ReadBlock(block, request);
  }
  request.NoteBreakpoint(root["cache_control"]);

  const Value thread = root["thread"];
  request.may_be_continued = thread.IsSet();
  if (const Value previous = thread["previous_message_id"]; previous.IsString()) {
    history.AddSignature(previous);
    history.continues = true;
  }
  // These tokens are honoured only with the body that the first request had.
  history.continues |= root["fallback_credit_token"].IsSet() || root["resumption"]["token"].IsSet();
}

void ReadAnswerBlock(Value block, Answer& answer) {
  const Value type = block["type"];
  if (type.Is("tool_use")) {
    answer.AddCall(block["name"].String(), block["id"]);
  } else if (type.Is("server_tool_use")) {
    const std::string name = block["name"].String();
    answer.AddCall(name.ends_with("_code_execution") ? "code_execution" : name, block["id"]);
  } else if (type.Is("fallback")) {
    NoteFallback(block, answer);
  } else {
    SetMark(answer.signature, block[type.Is("redacted_thinking") ? "data" : "signature"]);
  }
}

void ReadAnswer(Value part, Answer& answer) {
  const Value type = part["type"];
  if (type.Is("content_block_start")) {
    ReadAnswerBlock(part["content_block"], answer);
  } else if (type.Is("content_block_delta")) {
    SetMark(answer.signature, part["delta"]["signature"]);
  } else if (type.Is("message_delta")) {
    ReadAnthropicUsage(part["usage"], part["delta"], answer);
    answer.finished = part["delta"]["stop_reason"].IsSet();
  } else if (type.Is("error")) {
    answer.failed = true;
  } else {
    const Value message = type.Is("message_start") ? part["message"] : part;
    answer.SetModel(message["model"]);
    SetMark(answer.id, message["id"]);
    for (const Value block : message["content"].Elements()) ReadAnswerBlock(block, answer);
    ReadAnthropicUsage(message["usage"], message, answer);
  }
}

constexpr CallKeys kCallKeys = {.arguments = "input", .id = "id", .result_id = "tool_use_id"};
constexpr std::string_view kToolShape =
    R"({{"name":{name},"description":{description},"input_schema":{schema}}})";

}  // namespace

const Dialect kAnthropic = {
    .name = "anthropic",
    .read_request = ReadRequest,
    .call_keys = kCallKeys,
    .tool_shape = kToolShape,
    .loading = Loading::kByReference,
    .signs_tools = true,
    .markers = MarkerSyntax::kCacheControl,
    .read_answer = ReadAnswer,
    .error_shape = R"({{"type":"error","error":{{"type":"{kind}","message":{message}}}}})",
    .client_error = "invalid_request_error",
    .server_error = "api_error",
};

const Dialect kBedrockAnthropic = {
    .name = "anthropic",
    .read_request = ReadRequest,
    .call_keys = kCallKeys,
    .tool_shape = kToolShape,
    .loading = Loading::kByReference,
    .signs_tools = true,
    .markers = MarkerSyntax::kCacheControl,
    .read_answer = ReadAnswer,
    .error_shape = kBedrockErrorShape,
};

}  // namespace secateur::agent
