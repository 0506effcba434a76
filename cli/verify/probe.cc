#include "cli/verify/probe.h"

#include <array>
#include <utility>

#include <absl/strings/escaping.h>
#include <boost/json.hpp>

#include "common/json/document.h"
#include "common/pricing/names.h"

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

array ListOf(const value& only) { return array(1, only); }

object Declare(Api api, const ProbeTool& tool) {
  object declared{{"name", tool.name}, {"description", tool.description}};
  value schema = boost::json::parse(tool.schema);
  switch (api) {
    case Api::kMessages:
      declared["input_schema"] = std::move(schema);
      break;
    case Api::kResponses:
      declared["parameters"] = std::move(schema);
      declared["type"] = "function";
      declared["strict"] = false;
      break;
    case Api::kChat:
      declared["parameters"] = std::move(schema);
      return {{"type", "function"}, {"function", std::move(declared)}};
    case Api::kGemini:
      declared["parametersJsonSchema"] = std::move(schema);
      break;
    case Api::kConverse:
      declared["inputSchema"] = object{{"json", std::move(schema)}};
      return {{"toolSpec", std::move(declared)}};
  }
  return declared;
}

object UserSends(Api api, value content) {
  return {{"role", "user"}, {api == Api::kGemini ? "parts" : "content", std::move(content)}};
}

object UserSays(Api api, const std::string& text) {
  if (api != Api::kGemini && api != Api::kConverse) return UserSends(api, value(text));
  return UserSends(api, ListOf(object{{"text", text}}));
}

// For the APIs in which all results go in one message.
array InOneMessage(Api api, array results) {
  return results.empty() ? array() : ListOf(UserSends(api, std::move(results)));
}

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
  return InOneMessage(Api::kMessages, std::move(results));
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

array HearGemini(const value& answer, array& history) {
  const array parts = ListAt(answer, "/candidates/0/content/parts");
  history.push_back(object{{"role", "model"}, {"parts", parts}});
  array results;
  for (const value& part : parts) {
    if (At(part, "/functionCall").is_null()) continue;
    object result{{"name", At(part, "/functionCall/name")},
                  {"response", object{{"output", kResult}}}};
    if (value id = At(part, "/functionCall/id"); id.is_string()) result["id"] = std::move(id);
    results.push_back(object{{"functionResponse", std::move(result)}});
  }
  return InOneMessage(Api::kGemini, std::move(results));
}

array HearConverse(const value& answer, array& history) {
  history.push_back(At(answer, "/output/message"));
  array results;
  for (const value& block : ListAt(answer, "/output/message/content")) {
    if (At(block, "/toolUse").is_null()) continue;
    object result{{"toolUseId", At(block, "/toolUse/toolUseId")},
                  {"content", ListOf(object{{"text", kResult}})}};
    results.push_back(object{{"toolResult", std::move(result)}});
  }
  return InOneMessage(Api::kConverse, std::move(results));
}

void SetMostOutput(Api api, int64_t tokens, object& body) {
  if (api == Api::kMessages) body["max_tokens"] = tokens;
  if (api == Api::kResponses) body["max_output_tokens"] = tokens;
  if (api == Api::kChat) body["max_completion_tokens"] = tokens;
  if (api == Api::kGemini) body["generationConfig"] = object{{"maxOutputTokens", tokens}};
  if (api == Api::kConverse) body["inferenceConfig"] = object{{"maxTokens", tokens}};
}

}  // namespace

Probe::Probe(const Route& route, const std::string& prompt, const std::vector<ProbeTool>& tools,
             int64_t most_output)
    : route_(route) {
  const Api api = route.api;
  if (route.HasModelInBody()) {
    body_["model"] = route.model;
  } else if (api == Api::kMessages) {
    body_["anthropic_version"] =
        route.cloud == Cloud::kBedrock ? "bedrock-2023-05-31" : "vertex-2023-10-16";
  }
  SetMostOutput(api, most_output, body_);
  if (api == Api::kResponses) {
    body_["store"] = false;
    body_["include"] = ListOf("reasoning.encrypted_content");
  }
  array declared;
  for (const ProbeTool& tool : tools) declared.push_back(Declare(api, tool));
  if (!declared.empty() && api == Api::kConverse) {
    body_["toolConfig"] = object{{"tools", std::move(declared)}};
  } else if (!declared.empty()) {
    body_["tools"] = api == Api::kGemini ? ListOf(object{{"functionDeclarations", declared}})
                                         : std::move(declared);
  }
  History().push_back(UserSays(api, prompt));
}

array& Probe::History() {
  const char* key = route_.api == Api::kResponses ? "input"
                    : route_.api == Api::kGemini  ? "contents"
                                                  : "messages";
  return body_.emplace(key, array()).first->value().as_array();
}

Probe& Probe::Set(std::string_view key, value field) {
  body_[key] = std::move(field);
  return *this;
}

Probe& Probe::Stream() {
  if (route_.api == Api::kChat) body_["stream_options"] = object{{"include_usage", true}};
  // For these the path alone says so.
  if (route_.cloud == Cloud::kBedrock || route_.api == Api::kGemini) return *this;
  return Set("stream", true);
}

Probe& Probe::Think() {
  const auto version = pricing::FindClaudeVersion(route_.model);
  const bool has_budget = version && version->numbers < std::vector{4, 6};
  const object thinking = has_budget ? object{{"type", "enabled"}, {"budget_tokens", 1024}}
                                     : object{{"type", "adaptive"}};
  if (route_.api == Api::kMessages) return Set("thinking", thinking);
  return Set("additionalModelRequestFields", object{{"thinking", thinking}});
}

Probe& Probe::Cache(const std::string& system) {
  if (route_.api == Api::kMessages) {
    return Set("system", ListOf(object{{"type", "text"},
                                       {"text", system},
                                       {"cache_control", object{{"type", "ephemeral"}}}}));
  }
  array blocks = ListOf(object{{"text", system}});
  blocks.push_back(object{{"cachePoint", object{{"type", "default"}}}});
  return Set("system", std::move(blocks));
}

void Probe::Hear(std::string_view answer) {
  // In the order of Api.
  constexpr std::array kHearers = {HearMessage, HearResponse, HearChat, HearGemini, HearConverse};
  boost::system::error_code unreadable;
  array& history = History();
  const array replies =
      kHearers.at(static_cast<size_t>(route_.api))(boost::json::parse(answer, unreadable), history);
  for (const value& reply : replies) history.push_back(reply);
  if (replies.empty()) history.push_back(UserSays(route_.api, "Go on."));
}

std::string Probe::Body() const { return boost::json::serialize(body_); }

std::string ForCounting(const Route& route, const std::string& body) {
  object fields = boost::json::parse(body).as_object();
  for (const char* key : {"max_tokens", "max_output_tokens", "generationConfig", "inferenceConfig",
                          "store", "include"}) {
    fields.erase(key);
  }
  if (route.api == Api::kConverse) {
    fields = object{{"input", object{{"converse", fields}}}};
  } else if (route.cloud == Cloud::kBedrock) {
    fields = object{{"input", object{{"invokeModel", object{{"body", absl::Base64Escape(body)}}}}}};
  } else if (route.api == Api::kMessages) {
    fields["model"] = route.model;
  } else if (route.api == Api::kGemini && route.cloud == Cloud::kNone) {
    fields["model"] = "models/" + route.model;
    fields = object{{"generateContentRequest", fields}};
  }
  return boost::json::serialize(fields);
}

std::optional<int64_t> CountIn(std::string_view answer) {
  json::Document document;
  const json::Value root = document.Parse(answer);
  for (const char* key : {"input_tokens", "inputTokens", "totalTokens"}) {
    if (const std::optional<int64_t> count = root[key].Int()) return count;
  }
  return std::nullopt;
}

}  // namespace secateur::verify
