#include "demo/standin/client_opening.h"

#include <random>

#include <fmt/format.h>

namespace secateur::standin {
namespace {

struct Endpoint {
  std::string_view name;
  std::string_view upstream;
  std::string_view model;
  std::string_view key_header;
  // `{}` is the model.
  std::string_view whole;
  std::string_view streamed = whole;
};

// In the order of Api.
constexpr Endpoint kEndpoints[] = {
    {"Messages", "anthropic", "claude-opus-5-6", "x-api-key", "/v1/messages"},
    {"Vertex", "anthropic", "claude-opus-5", "Authorization",
     "/v1/projects/p/locations/global/publishers/anthropic/models/{}:rawPredict",
     "/v1/projects/p/locations/global/publishers/anthropic/models/{}:streamRawPredict"},
    {"BedrockInvoke", "anthropic", "anthropic.claude-opus-5", "Authorization", "/model/{}/invoke",
     "/model/{}/invoke-with-response-stream"},
    {"Converse", "anthropic", "anthropic.claude-opus-5", "Authorization", "/model/{}/converse",
     "/model/{}/converse-stream"},
    {"Chat", "openai", "gpt-4.1", "Authorization", "/v1/chat/completions"},
    {"AzureChat", "openai", "gpt-4.1", "api-key",
     "/openai/deployments/team-{}/chat/completions?api-version=2024-10-21"},
    {"LegacyFunctions", "openai", "gpt-4.1", "Authorization", "/v1/chat/completions"},
    {"Responses", "openai", "gpt-6.1-sol", "Authorization", "/v1/responses"},
    {"Gemini", "gemini", "gemini-2.5-pro", "x-goog-api-key", "/v1beta/models/{}:generateContent",
     "/v1beta/models/{}:streamGenerateContent?alt=sse"},
};

const Endpoint& EndpointOf(Api api) { return kEndpoints[static_cast<size_t>(api)]; }

std::string_view ModelOf(const Opening& opening) {
  return opening.model.empty() ? EndpointOf(opening.api).model : opening.model;
}

Object Declaration(Api api, const Tool& tool) {
  Object named{{"name", tool.name}, {"description", tool.description}};
  Json schema = Parse(tool.schema).value();
  switch (api) {
    case Api::kConverse:
      named["inputSchema"] = Object{{"json", std::move(schema)}};
      return {{"toolSpec", std::move(named)}};
    case Api::kChat:
    case Api::kAzureChat:
      named["parameters"] = std::move(schema);
      return {{"type", "function"}, {"function", std::move(named)}};
    case Api::kLegacyFunctions:
    case Api::kGemini:
      named[api == Api::kGemini ? "parametersJsonSchema" : "parameters"] = std::move(schema);
      return named;
    case Api::kResponses:
      named["type"] = "function";
      named["parameters"] = std::move(schema);
      break;
    default:
      named["input_schema"] = std::move(schema);
  }
  if (tool.deferred) named["defer_loading"] = true;
  return named;
}

Object MessagesBody(const Opening& opening, Array tools) {
  Object body{{"max_tokens", 4096}};
  if (opening.api == Api::kMessages) {
    body["model"] = ModelOf(opening);
  } else {
    body["anthropic_version"] =
        opening.api == Api::kVertex ? "vertex-2023-10-16" : "bedrock-2023-05-31";
  }
  if (opening.api != Api::kBedrockInvoke) body["stream"] = opening.stream;
  Object system{{"type", "text"}, {"text", opening.system}};
  if (opening.caching != Caching::kNone) {
    system["cache_control"] = CacheControl(opening.caching);
    const auto last = std::find_if(tools.rbegin(), tools.rend(),
                                   [](const Json& tool) { return !Has(tool, "defer_loading"); });
    if (last != tools.rend()) last->as_object()["cache_control"] = CacheControl(opening.caching);
  }
  body["system"] = Array(1, std::move(system));
  if (!tools.empty()) body["tools"] = std::move(tools);
  body["messages"] = Array();
  return body;
}

Object ConverseBody(const Opening& opening, Array tools) {
  Array system(1, Object{{"text", opening.system}});
  if (opening.caching != Caching::kNone) {
    system.push_back(CachePoint(opening.caching));
    if (!tools.empty()) tools.push_back(CachePoint(opening.caching));
  }
  Object body{{"system", std::move(system)}, {"messages", Array()}};
  if (!tools.empty()) body["toolConfig"] = Object{{"tools", std::move(tools)}};
  return body;
}

Object OpenAiBody(const Opening& opening, Array tools) {
  Object body{{"stream", opening.stream}};
  if (opening.api != Api::kAzureChat) body["model"] = ModelOf(opening);
  if (opening.api == Api::kResponses) {
    body["instructions"] = opening.system;
    body["input"] = Array();
  } else {
    body["messages"] = Array(1, Object{{"role", "system"}, {"content", opening.system}});
    if (opening.stream) body["stream_options"] = Object{{"include_usage", true}};
  }
  if (opening.caching == Caching::kLong) body["prompt_cache_options"] = Object{{"ttl", "12h"}};
  const char* key = opening.api == Api::kLegacyFunctions ? "functions" : "tools";
  if (!tools.empty()) body[key] = std::move(tools);
  return body;
}

Object GeminiBody(const Opening& opening, Array tools) {
  Object body{{"contents", Array()},
              {"systemInstruction", Object{{"parts", Array(1, Object{{"text", opening.system}})}}}};
  if (!tools.empty()) body["tools"] = Array(1, Object{{"functionDeclarations", std::move(tools)}});
  return body;
}

}  // namespace

std::string_view ApiName(Api api) { return EndpointOf(api).name; }

std::string_view UpstreamOf(Api api) { return EndpointOf(api).upstream; }

std::vector<Tool> SampleTools(const std::vector<std::string>& names, size_t bytes) {
  constexpr std::string_view kWords[] = {
      "the",  "file",   "path",    "returns", "when",   "use",   "this",   "tool",
      "to",   "search", "command", "each",    "result", "never", "before", "project",
      "list", "a",      "user",    "output,", "and",    "of",    "lines.", "folder"};
  std::vector<Tool> tools;
  for (const std::string& name : names) {
    std::mt19937_64 random(Hash(name));
    std::string description = name + ":";
    while (description.size() < bytes) {
      description.append(" ").append(kWords[random() % std::size(kWords)]);
    }
    tools.push_back({name, std::move(description)});
  }
  return tools;
}

Request OpeningHead(const Opening& opening) {
  const Endpoint& endpoint = EndpointOf(opening.api);
  const std::string_view target = opening.stream ? endpoint.streamed : endpoint.whole;
  Request request{fmt::format(fmt::runtime(target), ModelOf(opening)), "", opening.headers};
  request.headers.emplace_back("Content-Type", "application/json");
  if (FindHeader(request.headers, endpoint.key_header).empty()) {
    const bool bearer = endpoint.key_header == "Authorization";
    request.headers.emplace_back(endpoint.key_header, bearer ? "Bearer dummy-key" : "dummy-key");
  }
  return request;
}

Json OpeningBody(const Opening& opening) {
  Array tools;
  for (const Tool& tool : opening.tools) tools.push_back(Declaration(opening.api, tool));
  switch (opening.api) {
    case Api::kMessages:
    case Api::kVertex:
    case Api::kBedrockInvoke:
      return MessagesBody(opening, std::move(tools));
    case Api::kConverse:
      return ConverseBody(opening, std::move(tools));
    case Api::kGemini:
      return GeminiBody(opening, std::move(tools));
    default:
      return OpenAiBody(opening, std::move(tools));
  }
}

Object CacheControl(Caching caching) {
  Object control{{"type", "ephemeral"}};
  if (caching == Caching::kLong) control["ttl"] = "1h";
  return control;
}

Object CachePoint(Caching caching) {
  Object point = CacheControl(caching);
  point["type"] = "default";
  return {{"cachePoint", std::move(point)}};
}

}  // namespace secateur::standin
