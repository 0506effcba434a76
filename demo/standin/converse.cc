// Bedrock Converse.
#include <absl/strings/escaping.h>

#include "common/base/status.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

absl::Status ReadTools(const Json& config, Prompt& prompt) {
  if (config.is_null()) return absl::OkStatus();
  prompt.AddToolPreamble(kClaudeToolPreamble);
  for (const Json& entry : Items(At(config, "tools"))) {
    if (!Has(entry, "cachePoint")) {
      const Json& tool = At(entry, Has(entry, "toolSpec") ? "toolSpec" : "systemTool");
      prompt.question.tools.emplace_back(Text(At(tool, "name")));
      prompt.AddJson(entry);
    } else if (prompt.question.tools.empty()) {
      return Invalid("There is nothing available to cache before the cachePoint in toolConfig.");
    }
    prompt.MarkBreakpoint(ClaudeBreakpoint(At(entry, "cachePoint")));
  }
  if (prompt.question.tools.empty()) {
    return Invalid("toolConfig.tools: Member must have length greater than or equal to 1");
  }
  const std::string_view forced = Text(At(config, "toolChoice", "tool", "name"));
  if (!forced.empty() && !prompt.question.Offers(forced)) {
    return Invalid("Tool '{}' not found in provided tools", forced);
  }
  return absl::OkStatus();
}

absl::Status ReadContent(const Json& content, size_t message, Prompt& prompt) {
  size_t index = 0;
  for (const Json& block : Items(content)) {
    if ((Has(block, "toolUse") || Has(block, "toolResult")) && prompt.question.tools.empty()) {
      return Invalid(
          "The toolConfig field must be defined when using toolUse and toolResult content blocks.");
    }
    for (const char* change : {"toolAddition", "toolRemoval"}) {
      const std::string_view name = Text(At(block, change, "tool", "name"));
      if (!name.empty() && !prompt.question.Offers(name)) {
        return Invalid("Tool reference '{}' not found in available tools", name);
      }
    }
    if (Has(block, "cachePoint")) {
      prompt.MarkBreakpoint(ClaudeBreakpoint(At(block, "cachePoint")));
    } else if (Has(block, "reasoningContent")) {
      const Json& reasoning = At(block, "reasoningContent", "reasoningText");
      prompt.AddThinking(Text(At(reasoning, "text")), Text(At(reasoning, "signature")),
                         fmt::format("messages.{}.content.{}", message, index));
    } else if (Has(block, "toolResult")) {
      RETURN_IF_ERROR(ReadContent(At(block, "toolResult", "content"), message, prompt));
    } else if (Has(block, "image") || Has(block, "document")) {
      prompt.AddImage(block);
    } else {
      prompt.AddValue(Has(block, "text") ? At(block, "text") : block);
    }
    ++index;
  }
  return absl::OkStatus();
}

absl::Status ReadConverse(const Json& body, Prompt& prompt) {
  if (Items(At(body, "messages")).empty()) {
    return Invalid("A conversation must start with a user message.");
  }
  const Json& extra = At(body, "additionalModelRequestFields");
  RETURN_IF_ERROR(
      ReadClaudeThinking(At(extra, "thinking"), Print(At(extra, "anthropic_beta")), prompt));
  RETURN_IF_ERROR(ReadTools(At(body, "toolConfig"), prompt));
  RETURN_IF_ERROR(ReadContent(At(body, "system"), 0, prompt));
  prompt.SplitCache(At(body, "toolConfig", "toolChoice"));
  size_t index = 0;
  for (const Json& message : Items(At(body, "messages"))) {
    const std::string_view role = Text(At(message, "role"));
    prompt.BeginMessage(role, role == "assistant");
    RETURN_IF_ERROR(ReadContent(At(message, "content"), index++, prompt));
  }
  return CheckClaudeBreakpoints(prompt);
}

absl::Status Read(const Incoming& incoming, Prompt& prompt) {
  if (!prompt.question.counts_tokens) return ReadConverse(incoming.body, prompt);
  const Json& input = At(incoming.body, "input");
  if (Has(input, "converse")) return ReadConverse(At(input, "converse"), prompt);
  std::string body;
  if (!absl::Base64Unescape(std::string(Text(At(input, "invokeModel", "body"))), &body)) {
    return Invalid("input.invokeModel.body is not base64");
  }
  ASSIGN_OR_RETURN(prompt.decoded_body, Parse(body));
  return kMessagesVendor.read({incoming.route, incoming.headers, prompt.decoded_body}, prompt);
}

Object Usage(const Tokens& tokens) {
  Array details;
  for (const auto& [ttl, count] :
       {std::pair{"1h", tokens.long_write}, {"5m", tokens.short_write}}) {
    if (count > 0) details.push_back(Object{{"ttl", ttl}, {"inputTokens", count}});
  }
  return {{"inputTokens", tokens.input},
          {"outputTokens", tokens.output},
          {"totalTokens", tokens.Prompt() + tokens.output},
          {"cacheReadInputTokens", tokens.cache_read},
          {"cacheWriteInputTokens", tokens.short_write + tokens.long_write},
          {"cacheDetails", std::move(details)}};
}

const char* StopReason(const Reply& reply) {
  return reply.answer.calls.empty() ? "end_turn" : "tool_use";
}

Object ToolUse(const Reply& reply, const Call& call, size_t index) {
  return {{"toolUseId", reply.Id("tooluse_", index)}, {"name", call.tool}};
}

Json Whole(const Reply& reply) {
  if (reply.prompt.question.counts_tokens)
    return Object{{"inputTokens", reply.prompt.TokenCount()}};
  Array content;
  if (!reply.signature.empty()) {
    Object text{{"text", kThought}, {"signature", reply.signature}};
    content.push_back(Object{{"reasoningContent", Object{{"reasoningText", std::move(text)}}}});
  }
  if (!reply.answer.text.empty()) content.push_back(Object{{"text", reply.answer.text}});
  for (const Call& call : reply.answer.calls) {
    Object use = ToolUse(reply, call, content.size());
    use["input"] = ArgumentsOf(call);
    content.push_back(Object{{"toolUse", std::move(use)}});
  }
  Object message{{"role", "assistant"}, {"content", std::move(content)}};
  return Object{{"output", Object{{"message", std::move(message)}}},
                {"stopReason", StopReason(reply)},
                {"usage", Usage(reply.tokens)}};
}

std::vector<Event> Stream(const Reply& reply) {
  std::vector<Event> events;
  size_t index = 0;
  const auto emit = [&](const char* name, const char* key, const Object& value) {
    events.push_back({name, Object{{"contentBlockIndex", index}, {key, value}}});
  };
  const auto delta = [&](const Object& value) { emit("contentBlockDelta", "delta", value); };
  const auto stop = [&] {
    events.push_back({"contentBlockStop", Object{{"contentBlockIndex", index++}}});
  };

  events.push_back({"messageStart", Object{{"role", "assistant"}}});
  if (!reply.signature.empty()) {
    delta({{"reasoningContent", Object{{"text", kThought}}}});
    delta({{"reasoningContent", Object{{"signature", reply.signature}}}});
    stop();
  }
  for (const std::string_view piece : Deltas(reply.answer.text)) delta({{"text", piece}});
  if (!reply.answer.text.empty()) stop();
  for (const Call& call : reply.answer.calls) {
    emit("contentBlockStart", "start", {{"toolUse", ToolUse(reply, call, index)}});
    for (const std::string_view piece : Deltas(call.arguments)) {
      delta({{"toolUse", Object{{"input", piece}}}});
    }
    stop();
  }
  events.push_back({"messageStop", Object{{"stopReason", StopReason(reply)}}});
  events.push_back({"metadata", Object{{"usage", Usage(reply.tokens)}}});
  return events;
}

Json Error(int /*status*/, std::string_view message) { return Object{{"message", message}}; }

}  // namespace

const Vendor kConverseVendor{Read, Whole, Stream, Error};

}  // namespace secateur::standin
