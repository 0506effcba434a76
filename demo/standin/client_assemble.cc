#include "demo/standin/client_assemble.h"

#include "common/base/status.h"
#include "common/codec/decoder.h"

namespace secateur::standin {
namespace {

absl::Status Unfinished() { return absl::DataLossError("the answer is unfinished"); }

void Extend(Json& text, const Json& more) {
  if (!more.is_string()) return;
  if (!text.is_string()) text = "";
  text.as_string() += more.as_string();
}

Json& Member(Json& value, std::string_view key) {
  if (!value.is_object()) value.emplace_object();
  return value.as_object()[key];
}

Json& Slot(Array& array, const Json& index) {
  const auto at = index.to_number<size_t>();
  if (array.size() <= at) array.resize(at + 1);
  return array[at];
}

// Arguments stream as text.
absl::Status ParseInput(Json& call) {
  if (!At(call, "input").is_string()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Member(call, "input"), Parse(Text(At(call, "input"))));
  return absl::OkStatus();
}

Array AssistantTurn(const Json& content) {
  return Array(1, Object{{"role", "assistant"}, {"content", content}});
}

absl::StatusOr<Array> FoldMessages(const std::vector<Event>& events) {
  Array content;
  for (const Event& event : events) {
    if (event.name == "message_stop") return AssistantTurn(content);
    if (!Has(event.data, "index")) continue;
    Json& block = Slot(content, At(event.data, "index"));
    if (event.name == "content_block_start") block = At(event.data, "content_block");
    if (event.name == "content_block_stop") RETURN_IF_ERROR(ParseInput(block));
    for (const std::string_view key : {"text", "thinking", "signature", "partial_json"}) {
      const Json& more = At(event.data, "delta", key);
      if (more.is_string()) Extend(Member(block, key == "partial_json" ? "input" : key), more);
    }
  }
  return Unfinished();
}

absl::StatusOr<Array> FoldConverse(const std::vector<Event>& events) {
  Array content;
  for (const Event& event : events) {
    if (event.name == "messageStop") return AssistantTurn(content);
    if (!Has(event.data, "contentBlockIndex")) continue;
    Json& block = Slot(content, At(event.data, "contentBlockIndex"));
    const Json& delta = At(event.data, "delta");
    if (Has(event.data, "start")) block = At(event.data, "start");
    if (Has(delta, "text")) Extend(Member(block, "text"), At(delta, "text"));
    if (Has(delta, "reasoningContent")) {
      Json& reasoning = Member(Member(block, "reasoningContent"), "reasoningText");
      for (const char* key : {"text", "signature"}) {
        Extend(Member(reasoning, key), At(delta, "reasoningContent", key));
      }
    }
    if (!Has(block, "toolUse")) continue;
    Json& call = Member(block, "toolUse");
    Extend(Member(call, "input"), At(delta, "toolUse", "input"));
    if (event.name == "contentBlockStop") RETURN_IF_ERROR(ParseInput(call));
  }
  return Unfinished();
}

void ExtendFunction(Json& function, const Json& delta) {
  for (const char* key : {"name", "arguments"}) Extend(Member(function, key), At(delta, key));
}

absl::StatusOr<Array> FoldChat(const std::vector<Event>& events) {
  Object message{{"role", "assistant"}, {"content", ""}};
  Array calls;
  for (const Event& event : events) {
    for (const Json& choice : Items(At(event.data, "choices"))) {
      const Json& delta = At(choice, "delta");
      Extend(message["content"], At(delta, "content"));
      if (Has(delta, "function_call")) {
        ExtendFunction(message["function_call"], At(delta, "function_call"));
      }
      for (const Json& piece : Items(At(delta, "tool_calls"))) {
        Json& call = Slot(calls, At(piece, "index"));
        for (const char* key : {"id", "type"}) Extend(Member(call, key), At(piece, key));
        ExtendFunction(Member(call, "function"), At(piece, "function"));
      }
      if (!Has(choice, "finish_reason")) continue;
      if (!calls.empty()) message["tool_calls"] = std::move(calls);
      return Array(1, std::move(message));
    }
  }
  return Unfinished();
}

absl::StatusOr<Array> FoldGemini(const std::vector<Event>& events) {
  Json text;
  Array parts;
  for (const Event& event : events) {
    for (const Json& candidate : Items(At(event.data, "candidates"))) {
      for (const Json& part : Items(At(candidate, "content", "parts"))) {
        Extend(text, At(part, "text"));
        if (!Has(part, "text")) parts.push_back(part);
      }
      if (!Has(candidate, "finishReason")) continue;
      if (!Text(text).empty()) parts.insert(parts.begin(), Object{{"text", text}});
      return Array(1, Object{{"role", "model"}, {"parts", std::move(parts)}});
    }
  }
  return Unfinished();
}

absl::StatusOr<Array> FromWhole(Dialect dialect, const Json& whole) {
  if (dialect == Dialect::kGemini) return FoldGemini({{"", whole}});
  if (dialect == Dialect::kMessages && Has(whole, "content")) {
    return AssistantTurn(At(whole, "content"));
  }
  if (dialect == Dialect::kChat && !Items(At(whole, "choices")).empty()) {
    return Array(1, At(Items(At(whole, "choices")).front(), "message"));
  }
  if (dialect == Dialect::kResponses && Text(At(whole, "status")) == "completed") {
    return At(whole, "output").as_array();
  }
  if (Has(At(whole, "output"), "message")) return Array(1, At(whole, "output", "message"));
  return Unfinished();
}

}  // namespace

absl::StatusOr<Array> Assemble(const RequestPath& route, bool streamed, const Response& response) {
  constexpr size_t kLargestAnswer = 256 << 20;
  const auto coding = codec::ParseCoding(FindHeader(response.headers, "content-encoding"));
  if (!coding) return Invalid("the answer's content encoding is unknown");
  ASSIGN_OR_RETURN(const std::string body, codec::Decode(*coding, response.Body(), kLargestAnswer));
  if (!streamed) {
    ASSIGN_OR_RETURN(const Json whole, Parse(body));
    return FromWhole(route.dialect, whole);
  }
  ASSIGN_OR_RETURN(const std::vector<Event> events, Unframe(route.framing, body));
  if (events.empty() || events.back().is_error) return Unfinished();
  switch (route.dialect) {
    case Dialect::kMessages:
      return FoldMessages(events);
    case Dialect::kChat:
      return FoldChat(events);
    case Dialect::kGemini:
      return FoldGemini(events);
    case Dialect::kConverse:
      return FoldConverse(events);
    default:
      return FromWhole(route.dialect, At(events.back().data, "response"));
  }
}

}  // namespace secateur::standin
