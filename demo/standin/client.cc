#include "demo/standin/client.h"

#include <stdexcept>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/client.h"
#include "demo/standin/client_assemble.h"
#include "demo/standin/client_opening.h"

namespace secateur::standin {
namespace {

// Converse and Gemini tell a part's kind by its key, the others by a `type`.
Object TextPart(Dialect dialect, std::string_view text) {
  if (dialect == Dialect::kConverse || dialect == Dialect::kGemini) return {{"text", text}};
  return {{"type", dialect == Dialect::kResponses ? "input_text" : "text"}, {"text", text}};
}

Object ImagePart(Dialect dialect, const std::string& data) {
  const std::string url = "data:image/png;base64," + data;
  switch (dialect) {
    case Dialect::kMessages:
      return {{"type", "image"},
              {"source", {{"type", "base64"}, {"media_type", "image/png"}, {"data", data}}}};
    case Dialect::kChat:
      return {{"type", "image_url"}, {"image_url", Object{{"url", url}}}};
    case Dialect::kResponses:
      return {{"type", "input_image"}, {"image_url", url}};
    case Dialect::kGemini:
      return {{"inlineData", {{"mimeType", "image/png"}, {"data", data}}}};
    default:
      return {{"image", {{"format", "png"}, {"source", Object{{"bytes", data}}}}}};
  }
}

// Where results are parts of a user's turn.
void AddResultPart(const Json& part, const std::string& result, Array& parts) {
  if (Text(At(part, "type")) == "tool_use") {
    parts.push_back(
        Object{{"type", "tool_result"}, {"tool_use_id", At(part, "id")}, {"content", result}});
  } else if (Has(part, "toolUse")) {
    parts.push_back(Object{{"toolResult",
                            {{"toolUseId", At(part, "toolUse", "toolUseId")},
                             {"content", Array(1, Object{{"text", result}})}}}});
  } else if (Has(part, "functionCall")) {
    parts.push_back(Object{
        {"functionResponse",
         {{"name", At(part, "functionCall", "name")}, {"response", Object{{"output", result}}}}}});
  }
}

// Where results are entries of the history.
void AddResultEntries(const Json& entry, const std::string& result, Array& entries) {
  for (const Json& call : Items(At(entry, "tool_calls"))) {
    entries.push_back(
        Object{{"role", "tool"}, {"tool_call_id", At(call, "id")}, {"content", result}});
  }
  if (Has(entry, "function_call")) {
    entries.push_back(Object{
        {"role", "function"}, {"name", At(entry, "function_call", "name")}, {"content", result}});
  }
  if (Has(entry, "call_id")) {
    entries.push_back(Object{{"type", fmt::format("{}_output", Text(At(entry, "type")))},
                             {"call_id", At(entry, "call_id")},
                             {"output", result}});
  }
}

// Returns whether there were any.
bool RemoveBreakpoints(Array& history) {
  bool found = false;
  for (Json& message : history) {
    if (!At(message, "content").is_array()) continue;
    for (Json& block : message.at("content").as_array()) {
      found |= block.as_object().erase("cache_control") > 0;
    }
  }
  return found;
}

}  // namespace

struct Conversation::State {
  Request head;
  RequestPath route;
  Json body;
  // For the newest message.
  Caching caching = Caching::kNone;
  std::string tool_result = "ok";

  const char* PartsKey() const { return route.dialect == Dialect::kGemini ? "parts" : "content"; }

  Array& History(Json& of) const {
    const char* key = route.dialect == Dialect::kGemini      ? "contents"
                      : route.dialect == Dialect::kResponses ? "input"
                                                             : "messages";
    return of.at(key).as_array();
  }

  // Of a message, whose content may be a string.
  Array& Parts(Json& message) const {
    Json& parts = message.at(PartsKey());
    if (parts.is_string()) parts = Array(1, TextPart(route.dialect, Text(parts)));
    return parts.as_array();
  }

  Array& UserParts() {
    Array& history = History(body);
    if (history.empty() || Text(At(history.back(), "role")) != "user") {
      history.push_back(Object{{"role", "user"}, {PartsKey(), Array()}});
    }
    return Parts(history.back());
  }
};

Transport OverHttp(std::string base_url) {
  return [base_url = std::move(base_url)](const Request& request) {
    absl::StatusOr<http::ClientResponse> response =
        http::Fetch({.method = request.method,
                     .url = base_url + request.target,
                     .headers = request.headers,
                     .body = request.body,
                     .timeout = std::chrono::minutes(2)});
    if (!response.ok()) return Response{0, {}, {{std::string(Message(response.status()))}}};
    return Response{response->status, std::move(response->headers), {{std::move(response->body)}}};
  };
}

Conversation::Conversation(const Opening& opening) : state_(std::make_unique<State>()) {
  state_->head = OpeningHead(opening);
  state_->route = FindRoute(state_->head.target).value();
  state_->body = OpeningBody(opening);
  state_->caching = opening.caching;
  Say(opening.prompt);
}

absl::StatusOr<Conversation> Conversation::Resume(const Request& recorded) {
  const std::optional<RequestPath> route = FindRoute(recorded.target);
  if (!route) return Invalid("no dialect has the path {}", recorded.target);
  auto state = std::make_unique<State>(State{{recorded.target, "", recorded.headers}, *route});
  ASSIGN_OR_RETURN(state->body, Parse(recorded.body));
  if (RemoveBreakpoints(state->History(state->body))) state->caching = Caching::kShort;
  Conversation conversation(std::move(state));
  for (const char* name : {"Content-Length", "Host"}) conversation.SetHeader(name, "");
  return conversation;
}

Conversation::Conversation(std::unique_ptr<State> state) : state_(std::move(state)) {}

Conversation::Conversation(const Conversation& other)
    : state_(std::make_unique<State>(*other.state_)) {}

Conversation& Conversation::operator=(const Conversation& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

Conversation::~Conversation() = default;

Response Conversation::Turn(const Transport& transport, const Answer& answer) {
  Response response = transport(Next(answer));
  const absl::Status heard = response.status == 200 ? Hear(response) : absl::OkStatus();
  if (!heard.ok()) throw std::runtime_error(heard.ToString());
  return response;
}

Request Conversation::Next() const {
  Request request = state_->head;
  Json body = state_->body;
  const Dialect dialect = state_->route.dialect;
  if (state_->caching != Caching::kNone &&
      (dialect == Dialect::kMessages || dialect == Dialect::kConverse)) {
    Array& parts = state_->Parts(state_->History(body).back());
    if (dialect == Dialect::kConverse) {
      parts.push_back(CachePoint(state_->caching));
    } else if (!parts.empty()) {
      parts.back().as_object()["cache_control"] = CacheControl(state_->caching);
    }
  }
  request.body = Print(body);
  return request;
}

Request Conversation::Next(const Answer& answer) const {
  Request request = Next();
  request.headers.emplace_back(kAnswerHeader, AnswerToJson(answer));
  return request;
}

absl::Status Conversation::Hear(const Response& response) {
  State& state = *state_;
  const bool streamed = state.route.streamed.value_or(IsTrue(At(state.body, "stream")));
  ASSIGN_OR_RETURN(const Array entries, Assemble(state.route, streamed, response));
  Array result_entries;
  Array result_parts;
  for (const Json& entry : entries) {
    AddResultEntries(entry, state.tool_result, result_entries);
    for (const Json& part : Items(At(entry, state.PartsKey()))) {
      AddResultPart(part, state.tool_result, result_parts);
    }
  }
  Array& history = state.History(state.body);
  history.insert(history.end(), entries.begin(), entries.end());
  history.insert(history.end(), result_entries.begin(), result_entries.end());
  if (!result_parts.empty()) {
    state.UserParts() = std::move(result_parts);
  } else if (result_entries.empty()) {
    Say("Go on.");
  }
  return absl::OkStatus();
}

void Conversation::SetToolResult(std::string text) { state_->tool_result = std::move(text); }

void Conversation::Say(std::string_view text) {
  state_->UserParts().push_back(TextPart(state_->route.dialect, text));
}

void Conversation::ShowImage(size_t base64_bytes) {
  state_->UserParts().push_back(ImagePart(state_->route.dialect, std::string(base64_bytes, 'A')));
}

void Conversation::ReferToTool(std::string_view name) {
  Array& parts = state_->UserParts();
  if (parts.empty() || Text(At(parts.front(), "type")) != "tool_result") {
    throw std::logic_error("a reference is the result of a call, and the last answer made none");
  }
  Json& content = parts.front().at("content");
  if (!content.is_array()) content.emplace_array();
  content.as_array().push_back(Object{{"type", "tool_reference"}, {"tool_name", name}});
}

void Conversation::Compact(std::string_view summary) {
  Array& history = state_->History(state_->body);
  // What comes before the first user message is the client's preamble.
  const auto is_users = [](const Json& entry) { return Text(At(entry, "role")) == "user"; };
  history.erase(std::find_if(history.begin(), history.end(), is_users), history.end());
  Say(summary);
}

void Conversation::SetField(std::string_view key, std::string_view value) {
  Object& body = state_->body.as_object();
  if (value.empty()) {
    body.erase(key);
  } else {
    body[key] = Parse(value).value();
  }
}

void Conversation::SetHeader(std::string_view name, std::string_view value) {
  Headers& headers = state_->head.headers;
  std::erase_if(headers,
                [&](const auto& header) { return EqualsIgnoringCase(header.first, name); });
  if (!value.empty()) headers.emplace_back(name, value);
}

}  // namespace secateur::standin
