// OpenAI Responses.
#include <algorithm>

#include "common/base/status.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

struct Declared {
  std::string_view space;
  const Json* tool;

  std::string_view Name() const {
    if (Has(*tool, "name")) return Text(At(*tool, "name"));
    return Text(At(*tool, Has(*tool, "server_label") ? "server_label" : "type"));
  }
  std::string FullName() const {
    return space.empty() ? std::string(Name()) : fmt::format("{}__{}", space, Name());
  }
  bool AnswersTo(std::string_view name) const { return Name() == name || FullName() == name; }
};

void Flatten(const Json& tools, std::string_view space, std::vector<Declared>& out) {
  for (const Json& tool : Items(tools)) {
    if (Text(At(tool, "type")) == "namespace") {
      Flatten(At(tool, "tools"), Text(At(tool, "name")), out);
    } else {
      out.push_back({space, &tool});
    }
  }
}

std::vector<Declared> DeclaredTools(const Json& body) {
  std::vector<Declared> declared;
  Flatten(At(body, "tools"), "", declared);
  for (const Json& item : Items(At(body, "input"))) Flatten(At(item, "tools"), "", declared);
  return declared;
}

// A tool search `loads` the deferred tools that it returns.
absl::Status AddTools(const Json& tools, bool loads, Prompt& prompt) {
  for (const Json& tool : Items(tools)) {
    if (Text(At(tool, "type")) == "namespace") {
      if (Items(At(tool, "tools")).empty()) return Invalid("Invalid 'tools': empty namespace.");
      prompt.AddText(fmt::format("{} {}", Text(At(tool, "name")), Text(At(tool, "description"))));
      RETURN_IF_ERROR(AddTools(At(tool, "tools"), loads, prompt));
    } else if (loads || !IsTrue(At(tool, "defer_loading"))) {
      prompt.AddJson(tool);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckChoice(const Json& choice, const std::vector<Declared>& declared) {
  if (Text(choice) == "required" && declared.empty()) {
    return Invalid("Tool choice 'required' must be specified with 'tools' parameter.");
  }
  if (!choice.is_object()) return absl::OkStatus();
  if (Text(At(choice, "type")) == "allowed_tools") {
    for (const Json& tool : Items(At(choice, "tools")))
      RETURN_IF_ERROR(CheckChoice(tool, declared));
    return absl::OkStatus();
  }
  const std::string_view name =
      Has(choice, "server_label") ? Text(At(choice, "server_label")) : Declared{"", &choice}.Name();
  const auto matches = [&](const Declared& tool) {
    return tool.AnswersTo(name) || tool.space == name;
  };
  if (std::ranges::any_of(declared, matches)) return absl::OkStatus();
  return Invalid("Tool choice '{}' not found in 'tools' parameter.", name);
}

absl::Status CheckUpdate(const Json& update, const std::vector<Declared>& declared) {
  for (const Json& tool : Items(At(update, "remove"))) RETURN_IF_ERROR(CheckChoice(tool, declared));
  for (const char* key : {"add", "replace"}) {
    for (const Json& entry : Items(At(update, key))) {
      RETURN_IF_ERROR(CheckChoice(At(entry, "reference"), declared));
    }
  }
  return absl::OkStatus();
}

absl::Status AddItem(const Json& item, const Json& body, Prompt& prompt) {
  const std::string_view type = Text(At(item, "type"));
  const std::string_view role = Text(At(item, "role"));
  const bool from_assistant = role == "assistant" || type == "reasoning" || type.ends_with("_call");
  prompt.BeginMessage(from_assistant ? "assistant" : role, from_assistant);
  if (type == "additional_tools" && prompt.question.assistant_turns > 0 &&
      !prompt.model.loads_tools) {
    return Invalid("Item type 'additional_tools' is not supported with this model.");
  }
  if (type == "configuration_update") {
    prompt.AddJson(item);
    return CheckUpdate(At(item, "tools"), DeclaredTools(body));
  }
  if (Has(item, "tools")) return AddTools(At(item, "tools"), type == "tool_search_output", prompt);
  if (type == "reasoning") {
    prompt.AddThinking(kThought, Text(At(item, "encrypted_content")), "input");
  } else if (Has(item, "content") || Has(item, "output")) {
    AddOpenAiContent(At(item, Has(item, "content") ? "content" : "output"), body, prompt);
  } else {
    prompt.AddJson(item);
  }
  return absl::OkStatus();
}

absl::Status Read(const Incoming& incoming, Prompt& prompt) {
  const Json& body = incoming.body;
  if (!Has(body, "input")) return Invalid("Missing required parameter: 'input'.");
  const std::vector<Declared> declared = DeclaredTools(body);
  for (const Declared& tool : declared) {
    prompt.question.tools.push_back(tool.FullName());
    if (IsTrue(At(*tool.tool, "defer_loading"))) {
      prompt.question.deferred_tools.push_back(tool.FullName());
    }
  }
  prompt.SplitCache(At(body, "parallel_tool_calls"));
  if (!declared.empty()) prompt.AddToolPreamble(kOpenAiToolPreamble);
  RETURN_IF_ERROR(AddTools(At(body, "tools"), false, prompt));
  prompt.AddValue(At(body, "instructions"));
  if (At(body, "input").is_string()) prompt.AddValue(At(body, "input"));
  for (const Json& item : Items(At(body, "input"))) RETURN_IF_ERROR(AddItem(item, body, prompt));
  MarkImplicitBreakpoint(body, prompt);
  return CheckChoice(At(body, "tool_choice"), declared);
}

Object CallItem(const Reply& reply, const Call& call, size_t index) {
  Object item{{"id", reply.Id("fc_", index)},
              {"type", "function_call"},
              {"status", "completed"},
              {"call_id", reply.Id("call_", index)},
              {"name", call.tool}};
  bool custom = false;
  for (const Declared& tool : DeclaredTools(reply.incoming.body)) {
    if (!tool.AnswersTo(call.tool)) continue;
    item["name"] = tool.Name();
    if (!tool.space.empty()) item["namespace"] = tool.space;
    custom = Text(At(*tool.tool, "type")) == "custom";
    break;
  }
  if (custom) item["type"] = "custom_tool_call";
  item[custom ? "input" : "arguments"] = call.arguments;
  return item;
}

Array Output(const Reply& reply) {
  Array output;
  if (!reply.signature.empty()) {
    output.push_back(Object{{"id", reply.Id("rs_")},
                            {"type", "reasoning"},
                            {"summary", Array()},
                            {"encrypted_content", reply.signature}});
  }
  if (!reply.answer.text.empty()) {
    Array content;
    content.push_back(
        Object{{"type", "output_text"}, {"text", reply.answer.text}, {"annotations", Array()}});
    output.push_back(Object{{"id", reply.Id("msg_")},
                            {"type", "message"},
                            {"status", "completed"},
                            {"role", "assistant"},
                            {"content", std::move(content)}});
  }
  for (const Call& call : reply.answer.calls)
    output.push_back(CallItem(reply, call, output.size()));
  return output;
}

Object Usage(const Reply& reply) {
  const Tokens& tokens = reply.tokens;
  Object details{{"cached_tokens", tokens.cache_read}};
  if (reply.prompt.model.cache == CacheKind::kImplicitBreakpoint) {
    details["cache_write_tokens"] = tokens.short_write + tokens.long_write;
    details["cache_write_tokens_details"] =
        Object{{"ttl_30m_tokens", tokens.short_write}, {"ttl_12h_tokens", tokens.long_write}};
  }
  return {{"input_tokens", tokens.Prompt()},
          {"input_tokens_details", std::move(details)},
          {"output_tokens", tokens.output},
          {"output_tokens_details", Object{{"reasoning_tokens", reply.thinking_tokens}}},
          {"total_tokens", tokens.Prompt() + tokens.output}};
}

Json Whole(const Reply& reply) {
  if (reply.prompt.question.counts_tokens) {
    return Object{{"object", "response.input_tokens"}, {"input_tokens", reply.prompt.TokenCount()}};
  }
  const Json& tools = At(reply.incoming.body, "tools");
  return Object{{"id", reply.Id("resp_")},
                {"object", "response"},
                {"created_at", reply.created},
                {"status", "completed"},
                {"model", reply.prompt.question.model},
                {"output", Output(reply)},
                {"service_tier", "default"},
                {"tools", tools.is_null() ? Json(Array()) : tools},
                {"usage", Usage(reply)}};
}

void Emit(std::vector<Event>& events, const std::string& step, const Object& fields) {
  const std::string type = "response." + step;
  Object data{{"type", type}, {"sequence_number", events.size()}};
  data.insert(fields.begin(), fields.end());
  events.push_back({type, std::move(data)});
}

void EmitItem(std::vector<Event>& events, size_t index, const Json& item) {
  Object empty = item.as_object();
  for (const char* key : {"arguments", "input"}) {
    if (empty.contains(key)) empty[key] = "";
  }
  if (empty.contains("content")) empty["content"] = Array();
  if (empty.contains("status")) empty["status"] = "in_progress";
  Emit(events, "output_item.added", {{"output_index", index}, {"item", std::move(empty)}});
  const auto emit_within = [&](const char* step, const char* key, const Json& value) {
    Emit(
        events, step,
        {{"item_id", At(item, "id")}, {"output_index", index}, {"content_index", 0}, {key, value}});
  };
  const auto emit_deltas = [&](const char* step, const Json& text) {
    for (const std::string_view piece : Deltas(Text(text))) {
      emit_within(step, "delta", boost::json::string(piece));
    }
  };
  for (const Json& part : Items(At(item, "content"))) {
    emit_within("content_part.added", "part",
                Object{{"type", "output_text"}, {"text", ""}, {"annotations", Array()}});
    emit_deltas("output_text.delta", At(part, "text"));
    emit_within("content_part.done", "part", part);
  }
  emit_deltas("function_call_arguments.delta", At(item, "arguments"));
  emit_deltas("custom_tool_call_input.delta", At(item, "input"));
  Emit(events, "output_item.done", {{"output_index", index}, {"item", item}});
}

std::vector<Event> Stream(const Reply& reply) {
  Json whole = Whole(reply);
  Object start = whole.as_object();
  start["status"] = "in_progress";
  start["output"] = Array();
  start["usage"] = nullptr;
  std::vector<Event> events;
  Emit(events, "created", {{"response", std::move(start)}});
  size_t index = 0;
  for (const Json& item : Items(At(whole, "output"))) EmitItem(events, index++, item);
  Emit(events, "completed", {{"response", std::move(whole)}});
  return events;
}

}  // namespace

const Vendor kResponsesVendor{Read, Whole, Stream, OpenAiError};

}  // namespace secateur::standin
