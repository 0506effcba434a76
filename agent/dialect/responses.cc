// OpenAI Responses.
#include <algorithm>

#include "agent/dialect/dialect.h"
#include "agent/dialect/usage.h"

namespace secateur::agent {
namespace {

using json::Value;

constexpr std::string_view kCallSuffix = "_call";

bool IsDeclared(Value type) { return type.Is("function") || type.Is("custom"); }

// The name of a tool, or of the tool that a choice stands for.
Value OwnName(Value entry) {
  const Value type = entry.Only("type");
  if (IsDeclared(type)) return entry.Only("name");
  return type.Is("mcp") ? entry.Only("server_label") : type;
}

void AddTool(Value entry, size_t container, Value space, Request& request) {
  const Value type = entry["type"];
  const Value name = OwnName(entry);
  request.tools.push_back({
      .entry = entry,
      .declaration = entry,
      .container = container,
      .name = {name, space["name"]},
      .built_in = !IsDeclared(type),
      .deferred = entry["defer_loading"].IsTrue() || space["defer_loading"].IsTrue(),
      .fixed = !name.IsString() || type.Is("tool_search") || type.Is("namespace") ||
               type.Is("programmatic_tool_calling"),
      .called_from_code = entry["allowed_callers"].IsArray(),
      // Without `strict`, the provider tries it.
      .constrained = entry["strict"].Raw() != "false",
  });
}

void ReadTools(size_t container, Request& request) {
  for (const Value entry : request.ToolsIn(container)) {
    if (!entry["type"].Is("namespace")) {
      AddTool(entry, container, {}, request);
      continue;
    }
    const size_t inner = request.AddToolArray(entry, "tools", container, entry);
    for (const Value tool : entry["tools"].Elements()) AddTool(tool, inner, entry, request);
  }
}

void Require(Value choice, Request& request) {
  const Value name = choice["type"].Is("namespace") ? Value() : OwnName(choice);
  request.unknown_choice |= !name.IsString();
  request.chosen.push_back({name, choice["namespace"]});
}

void ReadChoice(Value root, Request& request) {
  const Value choice = request.Field(root, "tool_choice");
  request.AddDependent(choice);
  request.AddDependent(request.Field(root, "parallel_tool_calls"));
  request.needs_a_tool |= choice.Is("required");
  if (choice["type"].Is("allowed_tools")) {
    request.unknown_choice |= !choice["tools"].IsArray();
    for (const Value tool : choice["tools"].Elements()) Require(tool, request);
  } else if (choice.IsSet() && !choice.Is("auto") && !choice.Is("none") && !choice.Is("required")) {
    Require(choice, request);
  }
}

bool IsCall(Value type) {
  return type.IsString() && type.Raw().substr(0, type.Raw().size() - 1).ends_with(kCallSuffix);
}

// For a built-in this is the call's type, which is the tool's with kCallSuffix.
Name Callee(Value call) {
  const Value type = call["type"];
  if (type.Is("mcp_call")) return {call["server_label"]};
  if (type.Is("function_call") || type.Is("custom_tool_call")) {
    return {call["name"], call["namespace"]};
  }
  return {type};
}

Value MarkOf(Value item) { return item["call_id"].IsString() ? item["call_id"] : item["id"]; }

void ReadCall(Value call, Request& request) {
  Name callee = Callee(call);
  if (callee.own == call["type"]) {
    const std::string type = callee.own.String();
    for (const Tool& tool : request.tools) {
      if (tool.built_in && tool.name.own.String().append(kCallSuffix) == type) callee = tool.name;
    }
  }
  request.history.AddCall(callee, call);
}

void RequireReferenced(Value reference, Request& request) {
  if (!reference["type"].Is("namespace")) {
    request.required.push_back({OwnName(reference), reference["namespace"]});
    return;
  }
  for (const Tool& tool : request.tools) {
    if (tool.name.space.Raw() == reference["name"].Raw()) request.required.push_back(tool.name);
  }
}

// What an update refers to must have been declared. The definitions that it brings are left alone.
void ReadUpdate(Value update, Request& request) {
  const Value tools = update["tools"];
  for (const Value reference : tools["remove"].Elements()) RequireReferenced(reference, request);
  for (const std::string_view key : {"add", "replace"}) {
    for (const Value entry : tools[key].Elements()) {
      if (const Value reference = entry["reference"]) RequireReferenced(reference, request);
    }
  }
}

void ReadItem(Value item, size_t input_container, Request& request) {
  History& history = request.history;
  const Value type = item["type"];
  const Value role = item["role"];
  if (type.Is("additional_tools")) {
    ReadTools(request.AddToolArray(item, "tools", input_container, item), request);
  } else if (type.Is("configuration_update")) {
    ReadUpdate(item, request);
  } else if (role.Is("user")) {
    history.AddUser(item["content"]);
  } else if (role.Is("assistant") || IsCall(type) || type.Is("reasoning") ||
             type.Is("item_reference") || type.Is("compaction")) {
    history.AddAnswer(item["content"]);
    history.AddMark(MarkOf(item));
    if (IsCall(type)) ReadCall(item, request);
  } else {
    history.in_answer = false;
    if (item["call_id"].IsString()) history.AddResult(item);
  }
}

void ReadRequest(Value root, Request& request) {
  request.model = root["model"];
  ReadTools(request.AddToolArray(root, "tools", Request::kRoot), request);
  ReadChoice(root, request);

  History& history = request.history;
  const Value input = request.Field(root, "input");
  request.prompt = {root["instructions"], input, root["prompt"]};
  if (input.IsString()) history.AddUser(input);
  const size_t input_container = request.AddContainer(input, {}, Request::kRoot);
  for (const Value item : input.Elements()) ReadItem(item, input_container, request);

  const Value conversation = root["conversation"];
  const Value previous = root["previous_response_id"];
  request.session = conversation.IsObject() ? conversation["id"] : conversation;
  request.may_be_continued = root["store"].Raw() != "false";
  history.AddMark(previous);
  history.continues = previous.IsSet() || conversation.IsSet();
}

void ReadOutput(Value item, Answer& answer) {
  const Value type = item["type"];
  if (!IsCall(type)) {
    SetMark(answer.item, item["id"]);
    return;
  }
  answer.searches += IsBilledSearch(item);
  const Name callee = Callee(item);
  std::string name = callee.Full();
  if (callee.own == type) name.resize(name.size() - kCallSuffix.size());
  answer.AddCall(std::move(name), MarkOf(item), item["arguments"]);
}

void ReadResponse(Value response, Answer& answer) {
  answer.SetModel(response["model"]);
  SetMark(answer.id, response["id"]);
  answer.failed |= response["error"].IsSet();
  // A stream's closing event repeats the items.
  if (answer.seen.empty()) {
    for (const Value item : response["output"].Elements()) ReadOutput(item, answer);
  }
  if (response["status"].Is("queued") || response["status"].Is("in_progress")) {
    if (response["background"].IsTrue()) SetLabel(answer.running_id, response["id"]);
    return;
  }
  const Value usage = response["usage"];
  if (!usage["input_tokens"].IsSet()) return;
  ReadResponsesUsage(usage, answer);
  SetLabel(answer.Usage().service_tier, response["service_tier"]);
  answer.finished = true;
}

void ReadAnswer(Value part, Answer& answer) {
  const Value type = part["type"];
  if (type.Is("response.output_item.done")) {
    answer.seen = {0};
    ReadOutput(part["item"], answer);
  } else if (type.Is("response.completed") || type.Is("response.incomplete") ||
             type.Is("response.failed")) {
    answer.failed |= type.Is("response.failed");
    ReadResponse(part["response"], answer);
  } else if (type.Is("response.created") || type.Is("response.queued")) {
    ReadResponse(part["response"], answer);
  } else if (type.Is("error")) {
    answer.failed = true;
  } else if (!type) {
    ReadResponse(part, answer);
  }
}

}  // namespace

const Dialect kResponses = {
    .name = "responses",
    .read_request = ReadRequest,
    .call_keys = {.arguments = "arguments", .id = "call_id", .result_id = "call_id"},
    .tool_shape = R"({{"type":"function","name":{name},"description":{description},)"
                  R"("strict":false,"parameters":{schema}}})",
    .loading = Loading::kByInsertion,
    .cache = CacheStyle::kAutomatic,
    .read_answer = ReadAnswer,
    .error_shape = kOpenAiErrorShape,
    .client_error = "invalid_request_error",
    .server_error = "server_error",
};

}  // namespace secateur::agent
