// Anthropic Messages, also as Vertex and Bedrock's InvokeModel serve it.
#include <algorithm>
#include <map>

#include "common/base/status.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

constexpr size_t kMostDeferredTools = 10'000;

bool IsReference(const Json& block) { return Text(At(block, "type")) == "tool_reference"; }

class Reader {
 public:
  Reader(const Json& body, Prompt& prompt) : body_(body), prompt_(prompt) {}

  absl::Status ReadTools() {
    Question& question = prompt_.question;
    const std::span<const Json> tools = Items(At(body_, "tools"));
    if (!tools.empty()) prompt_.AddToolPreamble(kClaudeToolPreamble);
    for (const Json& tool : tools) {
      const std::string_view name = Text(At(tool, Has(tool, "name") ? "name" : "type"));
      if (!declared_.emplace(name, &tool).second && Has(tool, "name")) {
        return Invalid("tools: Tool names must be unique.");
      }
      question.tools.emplace_back(name);
      waits_ |= Text(At(tool, "type")).starts_with("wait_");
      if (!IsDeferred(tool)) {
        prompt_.AddJson(tool);
        prompt_.MarkBreakpoint(ClaudeBreakpoint(At(tool, "cache_control")));
      } else if (!prompt_.model.loads_tools) {
        return Invalid("tools.{}.defer_loading: Extra inputs are not permitted",
                       question.tools.size() - 1);
      } else if (Has(tool, "cache_control")) {
        return Invalid("Tool '{}' cannot have both defer_loading=true and cache_control", name);
      } else {
        question.deferred_tools.emplace_back(name);
      }
    }
    if (!tools.empty() && question.deferred_tools.size() == tools.size()) {
      return Invalid("At least one tool must have defer_loading=false");
    }
    if (question.deferred_tools.size() > kMostDeferredTools) {
      return Invalid("tools: at most {} may have defer_loading=true", kMostDeferredTools);
    }
    for (const Json& tool : tools) RETURN_IF_ERROR(CheckUrlSources(At(tool, "url_sources")));
    for (const Json& server : Items(At(body_, "mcp_servers"))) {
      const auto serves = [&](const Json& tool) {
        return At(tool, "mcp_server_name") == At(server, "name");
      };
      if (std::ranges::count_if(tools, serves) != 1) {
        return Invalid("MCP server '{}' needs exactly one mcp_toolset", Text(At(server, "name")));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckChoice() const {
    const Json& choice = At(body_, "tool_choice");
    if (choice.is_null()) return absl::OkStatus();
    if (declared_.empty()) {
      return Invalid("tool_choice may only be specified while providing tools");
    }
    const std::string_view type = Text(At(choice, "type"));
    if ((type == "tool" || type == "any") && prompt_.model.refuses_forced_tools) {
      return Invalid("tool_choice: this model does not support forced tool use");
    }
    if (type == "tool" && !declared_.contains(Text(At(choice, "name")))) {
      return Invalid("Tool '{}' not found in provided tools", Text(At(choice, "name")));
    }
    return absl::OkStatus();
  }

  // Claude Code's first block changes with each request, so it can be no part of the prompt.
  absl::Status ReadSystem() {
    const std::span<const Json> blocks = Items(At(body_, "system"));
    if (blocks.empty() || !Text(At(blocks[0], "text")).starts_with("x-anthropic-billing-header:")) {
      return ReadContent(At(body_, "system"), "system");
    }
    return ReadBlocks(blocks.subspan(1), "system");
  }

  absl::Status ReadContent(const Json& content, const std::string& path) {
    if (content.is_string()) prompt_.AddText(Text(content));
    return ReadBlocks(Items(content), path);
  }

 private:
  bool IsDeferred(const Json& tool) const {
    return IsTrue(At(tool, "defer_loading")) && !prompt_.ignores_deferral;
  }

  absl::Status CheckUrlSources(const Json& sources) const {
    for (const char* source : {"client_tool_results", "server_tool_results"}) {
      for (const Json& tool : Items(At(sources, source, "tools"))) {
        if (declared_.contains(Text(At(tool, "name")))) continue;
        return Invalid("url_sources: tool '{}' is not declared", Text(At(tool, "name")));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadBlocks(std::span<const Json> blocks, const std::string& path) {
    size_t index = 0;
    for (const Json& block : blocks) {
      RETURN_IF_ERROR(ReadBlock(block, path, index++));
      prompt_.MarkBreakpoint(ClaudeBreakpoint(At(block, "cache_control")));
    }
    return absl::OkStatus();
  }

  absl::Status ReadBlock(const Json& block, const std::string& path, size_t index) {
    const std::string_view type = Text(At(block, "type"));
    if (type == "text") {
      prompt_.AddValue(At(block, "text"));
    } else if (type == "thinking" || type == "redacted_thinking") {
      prompt_.AddThinking(Text(At(block, "thinking")),
                          Text(At(block, type == "thinking" ? "signature" : "data")),
                          fmt::format("{}.content.{}", path, index));
    } else if (type == "image" || type == "document") {
      prompt_.AddImage(block);
    } else if (type == "tool_result") {
      if (!Has(block, "content")) prompt_.AddJson(block);
      const std::span<const Json> parts = Items(At(block, "content"));
      if (std::ranges::any_of(parts, IsReference) && !std::ranges::all_of(parts, IsReference)) {
        return Invalid("{}: tool_reference blocks cannot be mixed with other content", path);
      }
      if (Text(At(block, "status")) == "running" && !waits_) {
        return Invalid("{}: a running tool_result needs the wait tool", path);
      }
      return ReadContent(At(block, "content"), path);
    } else if (type == "tool_search_tool_result") {
      return ReadContent(At(block, "content", "tool_references"), path);
    } else if (type == "compaction") {
      prompt_.AddValue(At(block, "content"));
      return ReadContent(At(block, "tool_changes"), path);
    } else if (type == "tool_reference") {
      return Refer(Text(At(block, "tool_name")));
    } else if (type == "tool_addition" || type == "tool_removal") {
      prompt_.AddJson(block);
      const Json& tool = At(block, "tool");
      if (Text(At(tool, "type")) == "tool_reference") return Refer(Text(At(tool, "name")));
      const Json& definition = Has(tool, "definition") ? At(tool, "definition") : tool;
      declared_.emplace(Text(At(definition, "name")), &definition);
    } else {
      prompt_.AddJson(block);
    }
    return absl::OkStatus();
  }

  // A deferred tool enters the prompt where it is referred to.
  absl::Status Refer(std::string_view name) {
    const auto found = declared_.find(name);
    if (found == declared_.end()) {
      return Invalid("Tool reference '{}' not found in available tools", name);
    }
    if (IsDeferred(*found->second)) {
      prompt_.question.loaded_tools.emplace_back(name);
      prompt_.AddJson(*found->second);
    } else {
      prompt_.AddText(name);
    }
    return absl::OkStatus();
  }

  const Json& body_;
  Prompt& prompt_;
  std::map<std::string_view, const Json*> declared_;
  bool waits_ = false;
};

absl::Status ReadTokenLimit(const Json& body, Prompt& prompt) {
  prompt.wants_no_output = At(body, "max_tokens") == 0;
  const std::string_view choice = Text(At(body, "tool_choice", "type"));
  if (prompt.wants_no_output &&
      (prompt.question.streamed || Text(At(body, "thinking", "type")) == "enabled" ||
       !At(body, "output_config", "format").is_null() || choice == "tool" || choice == "any")) {
    return Invalid(
        "max_tokens: 0 cannot go with a stream, a thinking budget, a format or a forced tool");
  }
  return absl::OkStatus();
}

absl::Status Read(const Incoming& incoming, Prompt& prompt) {
  const Json& body = incoming.body;
  if (Items(At(body, "messages")).empty()) return Invalid("messages: Field required");
  if (!prompt.question.counts_tokens && !Has(body, "max_tokens")) {
    return Invalid("max_tokens: Field required");
  }
  if (incoming.route.cloud != Cloud::kNone && !Has(body, "anthropic_version")) {
    return Invalid("anthropic_version: Field required");
  }
  RETURN_IF_ERROR(ReadTokenLimit(body, prompt));
  std::string betas(FindHeader(incoming.headers, "anthropic-beta"));
  for (const Json& beta : Items(At(body, "anthropic_beta"))) betas += Text(beta);
  RETURN_IF_ERROR(ReadClaudeThinking(At(body, "thinking"), betas, prompt));

  Reader reader(body, prompt);
  RETURN_IF_ERROR(reader.ReadTools());
  RETURN_IF_ERROR(reader.CheckChoice());
  RETURN_IF_ERROR(reader.ReadSystem());
  prompt.SplitCache(At(body, "tool_choice"));
  prompt.SplitCache(At(body, "thinking", "type"));
  size_t index = 0;
  for (const Json& message : Items(At(body, "messages"))) {
    const std::string_view role = Text(At(message, "role"));
    prompt.BeginMessage(role, role == "assistant");
    RETURN_IF_ERROR(
        reader.ReadContent(At(message, "content"), fmt::format("messages.{}", index++)));
  }
  prompt.MarkBreakpoint(ClaudeBreakpoint(At(body, "cache_control")));
  return CheckClaudeBreakpoints(prompt);
}

Array Content(const Reply& reply) {
  Array content;
  if (!reply.signature.empty()) {
    content.push_back(
        Object{{"type", "thinking"}, {"thinking", kThought}, {"signature", reply.signature}});
  }
  if (!reply.answer.text.empty()) {
    content.push_back(Object{{"type", "text"}, {"text", reply.answer.text}});
  }
  for (const Call& call : reply.answer.calls) {
    content.push_back(Object{{"type", "tool_use"},
                             {"id", reply.Id("toolu_", content.size())},
                             {"name", call.tool},
                             {"input", ArgumentsOf(call)}});
  }
  return content;
}

Object Usage(const Tokens& tokens) {
  return {{"input_tokens", tokens.input},
          {"cache_creation_input_tokens", tokens.short_write + tokens.long_write},
          {"cache_read_input_tokens", tokens.cache_read},
          {"output_tokens", tokens.output}};
}

Json Whole(const Reply& reply) {
  if (reply.prompt.question.counts_tokens)
    return Object{{"input_tokens", reply.prompt.TokenCount()}};
  Object usage = Usage(reply.tokens);
  usage["cache_creation"] = Object{{"ephemeral_5m_input_tokens", reply.tokens.short_write},
                                   {"ephemeral_1h_input_tokens", reply.tokens.long_write}};
  usage["service_tier"] = "standard";
  // Bedrock's answers name the model without the region and the vendor.
  const std::string& model = reply.prompt.question.model;
  const size_t bare = model.find("claude-");
  Object message{{"id", reply.Id("msg_")},
                 {"type", "message"},
                 {"role", "assistant"},
                 {"model", bare == std::string::npos ? model : model.substr(bare)},
                 {"content", Content(reply)},
                 {"stop_reason", reply.prompt.wants_no_output ? "max_tokens"
                                 : reply.answer.calls.empty() ? "end_turn"
                                                              : "tool_use"},
                 {"stop_sequence", nullptr},
                 {"usage", std::move(usage)}};
  if (reply.prompt.binding_controls) {
    Array& changes = message["input_transformations"].emplace_array();
    const char* type = reply.check.dropped ? "thinking_dropped" : "thinking_mismatch_allowed";
    for (const std::string& path : reply.check.stale_paths) {
      changes.push_back(
          Object{{"type", type}, {"path", path}, {"reason", "prefix_binding_mismatch"}});
    }
  }
  return message;
}

void Emit(std::vector<Event>& events, const char* type, const Object& fields) {
  Object data{{"type", type}};
  data.insert(fields.begin(), fields.end());
  events.push_back({type, std::move(data)});
}

void EmitBlock(std::vector<Event>& events, size_t index, const Json& block) {
  Object empty = block.as_object();
  for (const char* key : {"thinking", "signature", "text"}) {
    if (empty.contains(key)) empty[key] = "";
  }
  if (empty.contains("input")) empty["input"] = Object();
  Emit(events, "content_block_start", {{"index", index}, {"content_block", std::move(empty)}});
  const auto emit_deltas = [&](const char* type, const char* key, std::string_view text) {
    for (const std::string_view piece : Deltas(text)) {
      Emit(events, "content_block_delta",
           {{"index", index}, {"delta", {{"type", type}, {key, piece}}}});
    }
  };
  emit_deltas("thinking_delta", "thinking", Text(At(block, "thinking")));
  emit_deltas("signature_delta", "signature", Text(At(block, "signature")));
  emit_deltas("text_delta", "text", Text(At(block, "text")));
  if (Has(block, "input"))
    emit_deltas("input_json_delta", "partial_json", Print(At(block, "input")));
  Emit(events, "content_block_stop", {{"index", index}});
}

std::vector<Event> Stream(const Reply& reply) {
  const Json message = Whole(reply);
  Object start = message.as_object();
  start["content"] = Array();
  start["stop_reason"] = nullptr;
  start["usage"].as_object()["output_tokens"] = 1;

  std::vector<Event> events;
  Emit(events, "message_start", {{"message", std::move(start)}});
  const bool on_bedrock = reply.incoming.route.cloud == Cloud::kBedrock;
  if (!on_bedrock) Emit(events, "ping", {});
  size_t index = 0;
  for (const Json& block : Items(At(message, "content"))) EmitBlock(events, index++, block);
  Emit(events, "message_delta",
       {{"delta", {{"stop_reason", At(message, "stop_reason")}, {"stop_sequence", nullptr}}},
        {"usage", Usage(reply.tokens)}});
  Object stop;
  if (on_bedrock) {
    stop["amazon-bedrock-invocationMetrics"] =
        Object{{"inputTokenCount", reply.tokens.input}, {"outputTokenCount", reply.tokens.output}};
  }
  Emit(events, "message_stop", stop);
  return events;
}

Json Error(int status, std::string_view message) {
  const char* type = status == 401   ? "authentication_error"
                     : status == 404 ? "not_found_error"
                     : status == 413 ? "request_too_large"
                     : status == 429 ? "rate_limit_error"
                     : status == 529 ? "overloaded_error"
                     : status >= 500 ? "api_error"
                                     : "invalid_request_error";
  return Object{{"type", "error"}, {"error", {{"type", type}, {"message", message}}}};
}

}  // namespace

const Vendor kMessagesVendor{Read, Whole, Stream, Error};

}  // namespace secateur::standin
