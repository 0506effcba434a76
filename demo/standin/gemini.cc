// Gemini's generateContent.
#include <algorithm>

#include "common/base/status.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

// The API takes each key in snake case too.
const Json& Field(const Json& value, std::string_view camel) {
  if (Has(value, camel)) return At(value, camel);
  std::string snake;
  for (const char letter : camel) {
    if (std::isupper(letter) != 0) snake += '_';
    snake += static_cast<char>(std::tolower(letter));
  }
  return At(value, snake);
}

absl::Status ReadTools(const Json& body, Prompt& prompt) {
  bool has_functions = false;
  for (const Json& tool : Items(At(body, "tools"))) {
    if (!tool.is_object()) return Invalid("Invalid value at 'tools'");
    const size_t before = prompt.question.tools.size();
    const Json& declarations = Field(tool, "functionDeclarations");
    for (const Json& function : Items(declarations)) {
      prompt.question.tools.emplace_back(Text(At(function, "name")));
      prompt.AddJson(function);
      has_functions = true;
    }
    for (const auto& built_in : tool.get_object()) {
      if (&built_in.value() == &declarations) continue;
      prompt.question.tools.emplace_back(built_in.key());
      prompt.AddText(built_in.key());
    }
    if (prompt.question.tools.size() == before) {
      return Invalid(
          "tools.tool_type: required one_of 'tool_type' must have one initialized field");
    }
  }
  const Json& config = Field(Field(body, "toolConfig"), "functionCallingConfig");
  if (!config.is_null() && !has_functions) {
    return Invalid("Function calling config is set without function_declarations.");
  }
  for (const Json& name : Items(Field(config, "allowedFunctionNames"))) {
    if (!prompt.question.Offers(Text(name))) {
      return Invalid("allowed_function_names: '{}' is not in function_declarations", Text(name));
    }
  }
  return absl::OkStatus();
}

void AddParts(const Json& content, Prompt& prompt) {
  for (const Json& part : Items(At(content, "parts"))) {
    if (Has(part, "text")) {
      prompt.AddValue(At(part, "text"));
    } else if (!Field(part, "inlineData").is_null() || !Field(part, "fileData").is_null()) {
      prompt.AddImage(part);
    } else {
      const Json& call = Field(part, "functionCall");
      prompt.AddJson(call.is_null() ? part : call);
    }
  }
}

// The first call of each step since the user last spoke must come back with its signature.
absl::Status CheckSignatures(std::span<const Json> contents) {
  for (auto content = contents.rbegin(); content != contents.rend(); ++content) {
    const std::span<const Json> parts = Items(At(*content, "parts"));
    const auto has_text = [](const Json& part) { return Has(part, "text"); };
    if (Text(At(*content, "role")) == "user" && std::ranges::any_of(parts, has_text)) break;
    const auto call = std::ranges::find_if(
        parts, [](const Json& part) { return !Field(part, "functionCall").is_null(); });
    if (call != parts.end() && Field(*call, "thoughtSignature").is_null()) {
      return Invalid("Function call is missing a thought_signature in functionCall parts.");
    }
  }
  return absl::OkStatus();
}

absl::Status Read(const Incoming& incoming, Prompt& prompt) {
  const Json& wrapped = Field(incoming.body, "generateContentRequest");
  const Json& body = wrapped.is_null() ? incoming.body : wrapped;
  const std::span<const Json> contents = Items(At(body, "contents"));
  if (contents.empty()) return Invalid("contents is not specified");
  const Json& system = Field(body, "systemInstruction");
  if (!Field(body, "cachedContent").is_null() &&
      (Has(body, "tools") || !Field(body, "toolConfig").is_null() || !system.is_null())) {
    return Invalid(
        "CachedContent can not be used with GenerateContent request setting system_instruction, "
        "tools or tool_config.");
  }
  RETURN_IF_ERROR(ReadTools(body, prompt));
  AddParts(system, prompt);
  for (const Json& content : contents) {
    const std::string_view role = Text(At(content, "role"));
    prompt.BeginMessage(role, role == "model");
    AddParts(content, prompt);
  }
  return prompt.model.signs_calls ? CheckSignatures(contents) : absl::OkStatus();
}

Array CallParts(const Reply& reply) {
  Array parts;
  for (const Call& call : reply.answer.calls) {
    Object part{{"functionCall", {{"name", call.tool}, {"args", ArgumentsOf(call)}}}};
    if (parts.empty() && !reply.signature.empty()) part["thoughtSignature"] = reply.signature;
    parts.push_back(std::move(part));
  }
  return parts;
}

Json Candidate(const Reply& reply, Array parts, bool last) {
  const int64_t output = last ? reply.tokens.output - reply.thinking_tokens : 1;
  Object usage{{"promptTokenCount", reply.tokens.Prompt()},
               {"candidatesTokenCount", output},
               {"totalTokenCount", reply.tokens.Prompt() + output + reply.thinking_tokens}};
  if (reply.tokens.cache_read > 0) usage["cachedContentTokenCount"] = reply.tokens.cache_read;
  if (reply.thinking_tokens > 0) usage["thoughtsTokenCount"] = reply.thinking_tokens;
  Object candidate{{"content", {{"parts", std::move(parts)}, {"role", "model"}}}, {"index", 0}};
  if (last) candidate["finishReason"] = "STOP";
  return Object{{"candidates", Array(1, std::move(candidate))},
                {"usageMetadata", std::move(usage)},
                {"modelVersion", reply.prompt.question.model},
                {"responseId", reply.Id("")}};
}

Json Whole(const Reply& reply) {
  if (reply.prompt.question.counts_tokens)
    return Object{{"totalTokens", reply.prompt.TokenCount()}};
  Array parts = CallParts(reply);
  if (!reply.answer.text.empty()) parts.insert(parts.begin(), Object{{"text", reply.answer.text}});
  return Candidate(reply, std::move(parts), true);
}

std::vector<Event> Stream(const Reply& reply) {
  std::vector<Event> events;
  for (const std::string_view piece : Deltas(reply.answer.text)) {
    events.push_back({"", Candidate(reply, Array(1, Object{{"text", piece}}), false)});
  }
  Array parts = CallParts(reply);
  if (parts.empty()) parts.push_back(Object{{"text", ""}});
  events.push_back({"", Candidate(reply, std::move(parts), true)});
  return events;
}

Json Error(int status, std::string_view message) {
  const char* name = status == 429   ? "RESOURCE_EXHAUSTED"
                     : status >= 500 ? "UNAVAILABLE"
                                     : "INVALID_ARGUMENT";
  return Object{{"error", {{"code", status}, {"message", message}, {"status", name}}}};
}

}  // namespace

const Vendor kGeminiVendor{Read, Whole, Stream, Error};

}  // namespace secateur::standin
