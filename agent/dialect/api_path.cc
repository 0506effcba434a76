#include "agent/dialect/api_path.h"

namespace secateur::agent {
namespace {

struct Pattern {
  std::string_view suffix;
  const Dialect* dialect;
  // What stands before the model's name, which then runs up to the suffix.
  std::string_view before_model;
  PathKind kind = PathKind::kInference;
  bool enveloped = false;
};

// The first that fits counts.
constexpr Pattern kPatterns[] = {
    {"/v1/messages", &kAnthropic},
    {"/v1/messages/count_tokens", &kAnthropic, "", PathKind::kTokenCount},
    {"/anthropic/models/count-tokens:rawPredict", &kAnthropic, "", PathKind::kTokenCount},
    {":rawPredict", &kAnthropic, "/anthropic/models/"},
    {":streamRawPredict", &kAnthropic, "/anthropic/models/"},
    {"/invoke", &kBedrockAnthropic, "/model/"},
    {"/invoke-with-response-stream", &kBedrockAnthropic, "/model/"},
    {"/converse", &kConverse, "/model/"},
    {"/converse-stream", &kConverse, "/model/"},
    {"/count-tokens", &kConverse, "/model/", PathKind::kTokenCount, true},
    {"/chat/completions", &kChat, "/deployments/"},
    {"/chat/completions", &kChat},
    {"/v1/completions", &kChat},
    {"/responses", &kResponses},
    {"/responses/compact", &kResponses},
    {"/responses/input_tokens", &kResponses, "", PathKind::kTokenCount},
    {":generateContent", &kGemini, "/models/"},
    {":streamGenerateContent", &kGemini, "/models/"},
    {":countTokens", &kGemini, "/models/", PathKind::kTokenCount, true},
    {"/messages/count_tokens", &kAnthropic, "", PathKind::kTokenCount},
    {"/batches", nullptr, "", PathKind::kUnreadable},
    {":batchGenerateContent", nullptr, "/models/", PathKind::kUnreadable},
    {"/batchPredictionJobs", nullptr, "", PathKind::kUnreadable},
    {"/model-invocation-job", nullptr, "", PathKind::kUnreadable},
    {"/interactions", nullptr, "", PathKind::kUnreadable},
    // Gemini CLI on a Google login, which wraps the usual body.
    {"/v1internal:generateContent", nullptr, "", PathKind::kUnreadable},
    {"/v1internal:streamGenerateContent", nullptr, "", PathKind::kUnreadable},
};

}  // namespace

ApiPath ApiPathOf(std::string_view path) {
  for (const Pattern& pattern : kPatterns) {
    if (!path.ends_with(pattern.suffix)) continue;
    if (pattern.before_model.empty()) return {pattern.dialect, pattern.kind};
    const std::string_view front = path.substr(0, path.size() - pattern.suffix.size());
    if (const size_t at = front.rfind(pattern.before_model); at != std::string_view::npos) {
      return {pattern.dialect, pattern.kind, front.substr(at + pattern.before_model.size()),
              pattern.enveloped};
    }
  }
  if (path.find("/v1/messages/") != std::string_view::npos) {
    const bool manages_batch = path.find("/v1/messages/batches/") != std::string_view::npos;
    return manages_batch ? ApiPath() : ApiPath{&kAnthropic, PathKind::kFollowUp};
  }
  return path.ends_with("/messages") ? ApiPath{&kAnthropic, PathKind::kMaybeInference} : ApiPath();
}

bool IsModelCall(const Request& request) {
  return request.model.IsString() && !request.history.said.empty();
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
