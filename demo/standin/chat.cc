// OpenAI Chat Completions, with legacy functions, also as Azure serves it.
#include "common/base/status.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

// Of a tool, a call or a choice, which all keep it under the key that their type names.
std::string_view NameOf(const Json& tool) { return Text(At(tool, Text(At(tool, "type")), "name")); }

absl::Status CheckChoices(const Json& body, const Question& question) {
  for (const char* key : {"tools", "functions"}) {
    if (Has(body, key) && Items(At(body, key)).empty()) {
      return Invalid("Invalid '{}': empty array. Expected an array with minimum length 1.", key);
    }
  }
  for (const auto& [key, list] : {std::pair{"tool_choice", "tools"},
                                  {"parallel_tool_calls", "tools"},
                                  {"function_call", "functions"}}) {
    if (Has(body, key) && !Has(body, list)) {
      return Invalid("Invalid value for '{0}': '{0}' is only allowed when '{1}' are specified.",
                     key, list);
    }
  }
  const Json& choice = At(body, "tool_choice");
  std::vector<std::string_view> named{NameOf(choice), Text(At(body, "function_call", "name"))};
  for (const Json& tool : Items(At(choice, "allowed_tools", "tools")))
    named.push_back(NameOf(tool));
  for (const std::string_view name : named) {
    if (!name.empty() && !question.Offers(name)) {
      return Invalid("Tool choice '{}' not found in 'tools' parameter.", name);
    }
  }
  return absl::OkStatus();
}

absl::Status Read(const Incoming& incoming, Prompt& prompt) {
  const Json& body = incoming.body;
  if (Items(At(body, "messages")).empty())
    return Invalid("Missing required parameter: 'messages'.");
  prompt.SplitCache(At(body, "parallel_tool_calls"));
  if (Has(body, "tools") || Has(body, "functions")) prompt.AddToolPreamble(kOpenAiToolPreamble);
  for (const Json& tool : Items(At(body, "tools"))) {
    prompt.question.tools.emplace_back(NameOf(tool));
    prompt.AddJson(tool);
  }
  for (const Json& function : Items(At(body, "functions"))) {
    prompt.question.tools.emplace_back(Text(At(function, "name")));
    prompt.AddJson(function);
  }
  for (const Json& message : Items(At(body, "messages"))) {
    const std::string_view role = Text(At(message, "role"));
    prompt.BeginMessage(role, role == "assistant");
    AddOpenAiContent(At(message, "content"), body, prompt);
    prompt.AddValue(At(message, "tool_calls"));
    prompt.AddValue(At(message, "function_call"));
  }
  MarkImplicitBreakpoint(body, prompt);
  return CheckChoices(body, prompt.question);
}

bool IsLegacy(const Reply& reply) { return Has(reply.incoming.body, "functions"); }

const char* FinishReason(const Reply& reply) {
  if (reply.answer.calls.empty()) return "stop";
  return IsLegacy(reply) ? "function_call" : "tool_calls";
}

Object Usage(const Reply& reply) {
  const Tokens& tokens = reply.tokens;
  Object details{{"cached_tokens", tokens.cache_read}};
  if (reply.prompt.model.cache == CacheKind::kImplicitBreakpoint) {
    details["cache_write_tokens"] = tokens.short_write + tokens.long_write;
  }
  return {{"prompt_tokens", tokens.Prompt()},
          {"completion_tokens", tokens.output},
          {"total_tokens", tokens.Prompt() + tokens.output},
          {"prompt_tokens_details", std::move(details)},
          {"completion_tokens_details", Object{{"reasoning_tokens", reply.thinking_tokens}}}};
}

Object Envelope(const Reply& reply, const char* object) {
  return {{"id", reply.Id("chatcmpl-")}, {"object", object},
          {"created", reply.created},    {"model", reply.prompt.question.model},
          {"service_tier", "default"},   {"choices", Array()}};
}

Object ToolCall(const Reply& reply, size_t index, std::string_view arguments) {
  return {{"id", reply.Id("call_", index)},
          {"type", "function"},
          {"function", {{"name", reply.answer.calls[index].tool}, {"arguments", arguments}}}};
}

Json Whole(const Reply& reply) {
  Object message{{"role", "assistant"}, {"content", reply.answer.text}};
  Array calls;
  for (const Call& call : reply.answer.calls) {
    calls.push_back(ToolCall(reply, calls.size(), call.arguments));
  }
  if (!calls.empty() && IsLegacy(reply)) {
    message["function_call"] = At(calls.front(), "function");
  } else if (!calls.empty()) {
    message["tool_calls"] = std::move(calls);
  }
  Object whole = Envelope(reply, "chat.completion");
  whole["choices"].as_array().push_back(Object{
      {"index", 0}, {"message", std::move(message)}, {"finish_reason", FinishReason(reply)}});
  whole["usage"] = Usage(reply);
  return whole;
}

std::vector<Event> Stream(const Reply& reply) {
  const bool with_usage = IsTrue(At(reply.incoming.body, "stream_options", "include_usage"));
  Object envelope = Envelope(reply, "chat.completion.chunk");
  if (with_usage) envelope["usage"] = nullptr;
  std::vector<Event> events;
  const auto emit = [&](Object delta, Json finish_reason = nullptr) {
    Object chunk = envelope;
    chunk["choices"].as_array().push_back(Object{
        {"index", 0}, {"delta", std::move(delta)}, {"finish_reason", std::move(finish_reason)}});
    events.push_back({"", std::move(chunk)});
  };
  const auto emit_call = [&](size_t index, Object call) {
    Object delta;
    call["index"] = index;
    if (!IsLegacy(reply)) {
      delta["tool_calls"].emplace_array().push_back(std::move(call));
    } else if (index == 0) {
      delta["function_call"] = call["function"];
    }
    emit(std::move(delta));
  };

  emit({{"role", "assistant"}, {"content", ""}});
  for (const std::string_view piece : Deltas(reply.answer.text)) emit({{"content", piece}});
  for (size_t i = 0; i < reply.answer.calls.size(); ++i) {
    emit_call(i, ToolCall(reply, i, ""));
    for (const std::string_view piece : Deltas(reply.answer.calls[i].arguments)) {
      emit_call(i, {{"function", Object{{"arguments", piece}}}});
    }
  }
  emit({}, FinishReason(reply));
  if (with_usage) {
    envelope["usage"] = Usage(reply);
    events.push_back({"", std::move(envelope)});
  }
  return events;
}

}  // namespace

const Vendor kChatVendor{Read, Whole, Stream, OpenAiError};

}  // namespace secateur::standin
