#include "agent/dialect/api_path.h"

namespace secateur::agent {
namespace {

struct Pattern {
  std::string_view suffix;
  const Dialect* dialect;
  // What stands before the model's name, which then runs up to the suffix.
  std::string_view before_model;
  bool counts_tokens = false;
  bool enveloped = false;
};

// The first that fits counts.
constexpr Pattern kPatterns[] = {
    {"/v1/messages", &kAnthropic},
    {"/v1/messages/count_tokens", &kAnthropic, "", true},
    {"/anthropic/models/count-tokens:rawPredict", &kAnthropic, "", true},
    {":rawPredict", &kAnthropic, "/anthropic/models/"},
    {":streamRawPredict", &kAnthropic, "/anthropic/models/"},
    {"/invoke", &kBedrockAnthropic, "/model/"},
    {"/invoke-with-response-stream", &kBedrockAnthropic, "/model/"},
    {"/converse", &kConverse, "/model/"},
    {"/converse-stream", &kConverse, "/model/"},
    {"/count-tokens", &kConverse, "/model/", true, true},
    {"/chat/completions", &kChat, "/deployments/"},
    {"/chat/completions", &kChat},
    {"/v1/completions", &kChat},
    {"/responses", &kResponses},
    {"/responses/compact", &kResponses},
    {"/responses/input_tokens", &kResponses, "", true},
    {":generateContent", &kGemini, "/models/"},
    {":streamGenerateContent", &kGemini, "/models/"},
    {":countTokens", &kGemini, "/models/", true, true},
};

}  // namespace

ApiPath ApiPathOf(std::string_view path) {
  for (const Pattern& pattern : kPatterns) {
    if (!path.ends_with(pattern.suffix)) continue;
    if (pattern.before_model.empty()) return {pattern.dialect, pattern.counts_tokens};
    const std::string_view front = path.substr(0, path.size() - pattern.suffix.size());
    if (const size_t at = front.rfind(pattern.before_model); at != std::string_view::npos) {
      return {pattern.dialect, pattern.counts_tokens,
              front.substr(at + pattern.before_model.size()), pattern.enveloped};
    }
  }
  return {};
}

const Dialect& GuessDialect(json::Value root) {
  if (root["contents"]) return kGemini;
  if (root["toolConfig"]) return kConverse;
  if (root["functions"]) return kChat;
  for (const json::Value tool : root["tools"].Elements()) {
    if (tool["function"] || tool["custom"]) return kChat;
    if (tool["functionDeclarations"]) return kGemini;
    if (tool["input_schema"]) return kAnthropic;
  }
  return root["input"] || root["previous_response_id"] ? kResponses : kAnthropic;
}

}  // namespace secateur::agent
