#include "demo/standin/request_path.h"

#include <absl/strings/str_replace.h>

namespace secateur::standin {
namespace {

struct Pattern {
  // The model stands between the two, if there is a `before`.
  std::string_view before;
  std::string_view ending;
  RequestPath route;
};

using enum Dialect;
using enum Framing;

const Pattern kPatterns[] = {
    {"", "/v1/messages", {kMessages}},
    {"", "/v1/messages/count_tokens", {.streamed = false, .counts_tokens = true}},
    {"", "/models/count-tokens:rawPredict", {.streamed = false, .counts_tokens = true}},
    {"/anthropic/models/", ":rawPredict", {kMessages, Cloud::kVertex, kSse, "", false}},
    {"/anthropic/models/", ":streamRawPredict", {kMessages, Cloud::kVertex, kSse, "", true}},
    {"/model/", "/invoke", {kMessages, Cloud::kBedrock, kWrappedEventStream, "", false}},
    {"/model/",
     "/invoke-with-response-stream",
     {kMessages, Cloud::kBedrock, kWrappedEventStream, "", true}},
    {"/model/", "/converse", {kConverse, Cloud::kBedrock, kEventStream, "", false}},
    {"/model/", "/converse-stream", {kConverse, Cloud::kBedrock, kEventStream, "", true}},
    {"/model/", "/count-tokens", {kConverse, Cloud::kBedrock, kEventStream, "", false, true}},
    {"/deployments/", "/chat/completions", {kChat, Cloud::kNone, kSseWithDone}},
    {"", "/chat/completions", {kChat, Cloud::kNone, kSseWithDone}},
    {"", "/responses", {kResponses}},
    {"", "/responses/input_tokens", {kResponses, Cloud::kNone, kSse, "", false, true}},
    {"/models/", ":generateContent", {kGemini, Cloud::kNone, kSse, "", false}},
    {"/models/", ":streamGenerateContent", {kGemini, Cloud::kNone, kSse, "", true}},
    {"/models/", ":countTokens", {kGemini, Cloud::kNone, kSse, "", false, true}},
};

// An Azure deployment named "team-M" serves the model M, and says so only in its answers.
constexpr std::string_view kDeploymentPrefix = "team-";

}  // namespace

size_t RequestPath::LargestBody() const {
  const size_t megabytes = cloud == Cloud::kBedrock ? 20 : cloud == Cloud::kVertex ? 30 : 128;
  return megabytes << 20;
}

std::optional<RequestPath> FindRoute(std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  for (const Pattern& pattern : kPatterns) {
    if (!path.ends_with(pattern.ending)) continue;
    RequestPath route = pattern.route;
    if (!pattern.before.empty()) {
      std::string_view model = path.substr(0, path.size() - pattern.ending.size());
      const size_t at = model.rfind(pattern.before);
      if (at == std::string_view::npos) continue;
      model.remove_prefix(at + pattern.before.size());
      if (model.starts_with(kDeploymentPrefix)) model.remove_prefix(kDeploymentPrefix.size());
      route.model = absl::StrReplaceAll(std::string(model), {{"%3A", ":"}, {"%2F", "/"}});
    }
    if (route.dialect == kGemini && target.find("alt=sse") == std::string_view::npos) {
      route.framing = kJsonArray;
    }
    return route;
  }
  return std::nullopt;
}

}  // namespace secateur::standin
