// Gemini's generateContent, at Google AI and on Vertex.
#include <algorithm>

#include "agent/dialect/dialect.h"
#include "agent/dialect/usage.h"

namespace secateur::agent {
namespace {

using json::Value;

// The API takes either spelling of a key.
Value Either(Value object, std::string_view camel, std::string_view snake) {
  const Value value = object[camel];
  return value ? value : object[snake];
}

Value EitherField(Value object, std::string_view camel, std::string_view snake, Request& request) {
  request.duplicate_keys |= request.Field(object, camel) && request.Field(object, snake);
  return Either(object, camel, snake);
}

void ReadDeclarations(Value declarations, size_t parent, Request& request) {
  request.unreadable_tools |= declarations.IsSet() && !declarations.IsArray();
  const size_t container = request.AddContainer(declarations, declarations, parent);
  for (const Value entry : declarations.Elements()) {
    if (request.front == Request::kRoot) request.front = container;
    const Value name = entry.Only("name");
    request.tools.push_back({
        .entry = entry,
        .declaration = entry,
        .container = container,
        .name = {name},
        .fixed = !name.IsString(),
        // Any later turn may ask for a mode that decodes by the schema.
        .constrained = true,
    });
  }
}

void ReadTools(Value root, Request& request) {
  const size_t outer = request.AddToolArray(root, "tools", Request::kRoot);
  const Value tools = request.containers[outer].value;
  if (tools) request.tool_arrays.push_back(tools);
  for (const Value element : tools.Elements()) {
    const size_t container = request.AddContainer(element, element, outer);
    const Value declarations =
        EitherField(element, "functionDeclarations", "function_declarations", request);
    for (const Value member : element.Members()) {
      if (member == declarations) {
        ReadDeclarations(member, container, request);
      } else if (member.IsSet()) {
        request.tools.push_back({.entry = member,
                                 .container = container,
                                 .name = {member.Key()},
                                 .family = Family::kOther,
                                 .built_in = true});
      }
    }
  }
}

void ReadChoice(Value root, Request& request) {
  const Value config = EitherField(root, "toolConfig", "tool_config", request);
  const Value calling =
      EitherField(config, "functionCallingConfig", "function_calling_config", request);
  request.AddDependent(calling, request.AddContainer(config, config, Request::kRoot));
  request.needs_a_tool |= calling["mode"].Is("ANY") || calling["mode"].Is("any");
  const Value allowed = Either(calling, "allowedFunctionNames", "allowed_function_names");
  request.unknown_choice |= allowed.IsSet() && !allowed.IsArray();
  for (const Value name : allowed.Elements()) request.chosen.push_back({name});
}

void ReadRequest(Value root, Request& request) {
  ReadTools(root, request);
  ReadChoice(root, request);

  History& history = request.history;
  const Value contents = request.Field(root, "contents");
  request.prompt = {Either(root, "systemInstruction", "system_instruction"), contents};
  history.continues = Either(root, "cachedContent", "cached_content").IsSet();
  for (const Value content : contents.Elements()) {
    const Value parts = content["parts"];
    if (!content["role"].Is("model")) {
      history.AddUser(parts);
      continue;
    }
    history.AddAnswer(parts);
    for (const Value part : parts.Elements()) {
      // Nothing suggests that these signatures cover the tools.
      history.AddMark(Either(part, "thoughtSignature", "thought_signature"));
      if (const Value call = Either(part, "functionCall", "function_call")) {
        history.AddCall({call["name"]}, call);
        history.AddMark(call["id"]);
      }
    }
  }
}

void ReadChunk(Value chunk, Answer& answer) {
  answer.failed |= chunk["error"].IsSet();
  answer.SetModel(chunk["modelVersion"]);
  for (const Value candidate : chunk["candidates"].Elements()) {
    answer.finished |= candidate["finishReason"].IsSet();
    for (const Value part : candidate["content"]["parts"].Elements()) {
      SetMark(answer.signature, part["thoughtSignature"]);
      if (const Value call = part["functionCall"])
        answer.AddCall(call["name"].String(), call["id"]);
    }
  }
  ReadGeminiUsage(chunk, answer);
}

// Without ?alt=sse, a stream is one array of chunks.
void ReadAnswer(Value part, Answer& answer) {
  if (part.IsObject()) ReadChunk(part, answer);
  for (const Value chunk : part.Elements()) ReadChunk(chunk, answer);
}

}  // namespace

const Dialect kGemini = {
    .name = "gemini",
    .read_request = ReadRequest,
    .call_keys = {.arguments = "args"},
    .tool_shape = R"({{"name":{name},"description":{description},"parameters":{schema}}})",
    .cache = CacheStyle::kBestEffort,
    .read_answer = ReadAnswer,
    .error_shape = R"({{"error":{{"code":{status},"message":{message},"status":"{kind}"}}}})",
    .client_error = "INVALID_ARGUMENT",
    .server_error = "UNAVAILABLE",
};

}  // namespace secateur::agent
