// Bedrock Converse.
#include <algorithm>

#include "agent/dialect/dialect.h"

namespace secateur::agent {
namespace {

using json::Value;

void ReadTools(Value config, Request& request) {
  // Without tools the whole of toolConfig goes, the choice with it.
  const size_t container = request.AddToolArray(config, "tools", Request::kRoot, config);
  for (const Value entry : request.ToolsIn(container)) {
    if (const Value point = entry["cachePoint"]) {
      request.cache_points.push_back({entry, container, request.tools.size()});
      request.NoteBreakpoint(point);
      continue;
    }
    const Value spec = entry.Only("toolSpec");
    const Value name = (spec ? spec : entry.Only("systemTool")).Only("name");
    request.tools.push_back({
        .entry = entry,
        .declaration = spec,
        .container = container,
        .name = {name},
        .built_in = !spec,
        .fixed = !name.IsString(),
        .constrained = spec["strict"].IsTrue(),
    });
  }

  const Value choice = request.Field(config, "toolChoice");
  request.needs_a_tool |= choice["any"].IsSet();
  if (const Value forced = choice["tool"]["name"]; forced.IsString()) {
    request.chosen.push_back({forced});
  } else if (choice.IsSet() && !choice["auto"] && !choice["any"]) {
    request.unknown_choice = true;
  }
}

Value SignatureOf(Value reasoning) {
  if (const Value redacted = reasoning["redactedContent"]) return redacted;
  const Value whole = reasoning["reasoningText"];
  return (whole ? whole : reasoning)["signature"];
}

void ReadBlock(Value block, Request& request) {
  History& history = request.history;
  for (const Value member : block.Members()) {
    const Value kind = member.Key();
    if (kind.Is("toolUse")) {
      history.AddCall({member["name"]}, member);
      history.AddMark(member["toolUseId"]);
    } else if (kind.Is("reasoningContent")) {
      history.AddSignature(SignatureOf(member));
    } else if (kind.Is("cachePoint")) {
      request.NoteBreakpoint(member);
    } else if (kind.Is("toolAddition") || kind.Is("toolRemoval")) {
      request.required.push_back({member["tool"]["name"]});
    }
    request.needs_a_tool |= kind.Is("toolUse") || kind.Is("toolResult");
  }
}

void ReadRequest(Value root, Request& request) {
  ReadTools(request.Field(root, "toolConfig"), request);
  const Value system = root["system"];
  const Value messages = request.Field(root, "messages");
  request.prompt = {system, messages};
  for (const Value block : system.Elements()) request.NoteBreakpoint(block["cachePoint"]);
  for (const Value message : messages.Elements()) {
    const Value content = message["content"];
    if (message["role"].Is("assistant")) {
      request.history.AddAnswer(content);
    } else {
      request.history.AddUser(content);
    }
    for (const Value block : content.Elements()) ReadBlock(block, request);
  }
}

void ReadAnswerBlock(Value block, Answer& answer) {
  if (const Value call = block["toolUse"]) answer.AddCall(call["name"].String(), call["toolUseId"]);
  SetMark(answer.signature, SignatureOf(block["reasoningContent"]));
}

void ReadAnswer(Value part, Answer& answer) {
  for (const Value block : part["output"]["message"]["content"].Elements()) {
    ReadAnswerBlock(block, answer);
  }
  ReadAnswerBlock(part["start"], answer);
  ReadAnswerBlock(part["delta"], answer);

  const Value usage = part["usage"];
  if (!usage["inputTokens"].IsSet()) return;
  const int64_t written = Count(usage["cacheWriteInputTokens"]);
  int64_t long_write = 0;
  for (const Value detail : usage["cacheDetails"].Elements()) {
    if (detail["ttl"].Is("1h"))
      long_write = std::min(written, long_write + Count(detail["inputTokens"]));
  }
  answer.Usage().passes.front().tokens = {
      .input = Count(usage["inputTokens"]),
      .cache_read = Count(usage["cacheReadInputTokens"]),
      .short_write = written - long_write,
      .long_write = long_write,
      .output = Count(usage["outputTokens"]),
  };
  SetLabel(answer.Usage().service_tier, part["serviceTier"]["type"]);
  answer.finished = true;
}

}  // namespace

const Dialect kConverse = {
    .name = "converse",
    .read_request = ReadRequest,
    .call_keys = {.arguments = "input"},
    .tool_shape = R"({{"name":{name},"description":{description},)"
                  R"("inputSchema":{{"json":{schema}}}}})",
    .tool_wrapper = R"({{"toolSpec":{}}})",
    .signs_tools = true,
    .markers = MarkerSyntax::kCachePoint,
    .read_answer = ReadAnswer,
    .error_shape = kBedrockErrorShape,
};

}  // namespace secateur::agent
