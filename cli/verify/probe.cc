#include "cli/verify/probe.h"

#include <utility>

#include <boost/json.hpp>

namespace secateur::verify {
namespace {

using boost::json::array;
using boost::json::object;
using boost::json::value;

constexpr const char* kResult = "Done.";

// Null if it is not there.
value At(const value& root, std::string_view pointer) {
  boost::system::error_code missing;
  const value* found = root.find_pointer(pointer, missing);
  return found == nullptr ? value() : *found;
}

array ListAt(const value& root, std::string_view pointer) {
  const value found = At(root, pointer);
  return found.is_array() ? found.get_array() : array();
}

object Declare(Api api, const ProbeTool& tool) {
  object declared{{"name", tool.name}, {"description", tool.description}};
  declared[api == Api::kMessages ? "input_schema" : "parameters"] = boost::json::parse(tool.schema);
  if (api == Api::kChat) return {{"type", "function"}, {"function", std::move(declared)}};
  if (api == Api::kResponses) {
    declared["type"] = "function";
    declared["strict"] = false;
  }
  return declared;
}

object UserSays(value content) { return {{"role", "user"}, {"content", std::move(content)}}; }

// Each of these adds the answer to `history`, and returns what must follow its calls.
array HearMessage(const value& answer, array& history) {
  const array content = ListAt(answer, "/content");
  history.push_back(object{{"role", "assistant"}, {"content", content}});
  array results;
  for (const value& block : content) {
    if (At(block, "/type") != "tool_use") continue;
    results.push_back(
        object{{"type", "tool_result"}, {"tool_use_id", At(block, "/id")}, {"content", kResult}});
  }
  array replies;
  if (!results.empty()) replies.push_back(UserSays(std::move(results)));
  return replies;
}

array HearResponse(const value& answer, array& history) {
  array replies;
  for (const value& item : ListAt(answer, "/output")) {
    history.push_back(item);
    if (At(item, "/type") != "function_call") continue;
    replies.push_back(object{
        {"type", "function_call_output"}, {"call_id", At(item, "/call_id")}, {"output", kResult}});
  }
  return replies;
}

array HearChat(const value& answer, array& history) {
  history.push_back(At(answer, "/choices/0/message"));
  array replies;
  for (const value& call : ListAt(answer, "/choices/0/message/tool_calls")) {
    replies.push_back(
        object{{"role", "tool"}, {"tool_call_id", At(call, "/id")}, {"content", kResult}});
  }
  return replies;
}

const char* HistoryKey(Api api) { return api == Api::kResponses ? "input" : "messages"; }

}  // namespace

const agent::Dialect& DialectOf(Api api) {
  if (api == Api::kMessages) return agent::kAnthropic;
  return api == Api::kResponses ? agent::kResponses : agent::kChat;
}

std::string_view PathOf(Api api) {
  if (api == Api::kMessages) return "/v1/messages";
  return api == Api::kResponses ? "/v1/responses" : "/v1/chat/completions";
}

std::string_view CountingPathOf(Api api) {
  if (api == Api::kMessages) return "/v1/messages/count_tokens";
  return api == Api::kResponses ? "/v1/responses/input_tokens" : "";
}

Probe::Probe(Api api, const std::string& model, const std::string& prompt,
             const std::vector<ProbeTool>& tools, int64_t most_output)
    : api_(api) {
  body_["model"] = model;
  body_[api == Api::kMessages    ? "max_tokens"
        : api == Api::kResponses ? "max_output_tokens"
                                 : "max_completion_tokens"] = most_output;
  if (api == Api::kResponses) {
    body_["store"] = false;
    body_["include"].emplace_array().emplace_back("reasoning.encrypted_content");
  }
  array declared;
  for (const ProbeTool& tool : tools) declared.push_back(Declare(api, tool));
  if (!declared.empty()) body_["tools"] = std::move(declared);
  body_[HistoryKey(api)].emplace_array().push_back(UserSays(value(prompt)));
}

Probe& Probe::Set(std::string_view key, value field) {
  body_[key] = std::move(field);
  return *this;
}

Probe& Probe::Stream() {
  if (api_ == Api::kChat) body_["stream_options"] = object{{"include_usage", true}};
  return Set("stream", true);
}

void Probe::Hear(std::string_view answer) {
  boost::system::error_code unreadable;
  const value parsed = boost::json::parse(answer, unreadable);
  array& history = body_[HistoryKey(api_)].as_array();
  const array replies = api_ == Api::kMessages    ? HearMessage(parsed, history)
                        : api_ == Api::kResponses ? HearResponse(parsed, history)
                                                  : HearChat(parsed, history);
  for (const value& reply : replies) history.push_back(reply);
  if (replies.empty()) history.push_back(UserSays("Go on."));
}

std::string Probe::Body() const { return boost::json::serialize(body_); }

std::string ForCounting(const std::string& body) {
  object fields = boost::json::parse(body).as_object();
  for (const char* key : {"max_tokens", "max_output_tokens", "store", "include"}) fields.erase(key);
  return boost::json::serialize(fields);
}

std::string Filler(int words) {
  constexpr std::string_view kWords[] = {"rose", "leaf", "seed", "root", "tree", "soil", "rain",
                                         "lawn", "path", "gate", "wall", "pond", "bird"};
  std::string text;
  for (size_t i = 0; i < static_cast<size_t>(words); ++i) {
    text.append(kWords[(i * i + i / 7) % std::size(kWords)]).append(" ");
  }
  return text;
}

}  // namespace secateur::verify
