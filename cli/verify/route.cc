#include "cli/verify/route.h"

#include <vector>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/pricing/names.h"

namespace secateur::verify {
namespace {

constexpr std::string_view kGeminiHost = "generativelanguage.googleapis.com";

bool IsBedrock(const std::string& host) {
  return GlobMatches("bedrock-runtime*.amazonaws.com", host);
}

bool IsVertex(const std::string& host) {
  return host == "aiplatform.googleapis.com" || pricing::IsRegionalVertex(host);
}

// bedrock-runtime.REGION.amazonaws.com, REGION-aiplatform.googleapis.com or
// aiplatform.REGION.rep.googleapis.com.
std::string RegionIn(const std::string& host) {
  if (!IsBedrock(host) && !pricing::IsRegionalVertex(host)) return "";
  const size_t end = host.find("-aiplatform.");
  return end != std::string::npos ? host.substr(0, end) : SplitList(host, '.')[1];
}

std::string_view GuessDialect(const Route& route, std::string_view upstream,
                              const std::string& host) {
  const auto is = [&](std::string_view line) {
    return Lowercase(route.model).find(line) != std::string::npos;
  };
  if (IsVertex(host) || upstream == "vertex") return "vertex";
  // Bedrock's other hosts speak the vendors' own APIs.
  const bool bedrock_by_name = upstream.empty() ? pricing::IsBedrockId(route.model)
                                                : upstream == "bedrock" && !IsPublicHost(host);
  if (IsBedrock(host) || bedrock_by_name) return route.IsClaude() ? "bedrock" : "converse";
  if (host == kGeminiHost || upstream == "gemini" || is("gemini-")) return "gemini";
  return upstream == "openai" || is("gpt-") ? "responses" : "anthropic";
}

std::string VertexPath(const Route& route, std::string_view model, std::string_view method) {
  return fmt::format("/v1/projects/{}/locations/{}/publishers/{}/models/{}:{}",
                     http::PercentEncode(route.project),
                     route.region.empty() ? "global" : http::PercentEncode(route.region),
                     route.api == Api::kGemini ? "google" : "anthropic", model, method);
}

// Google writes the version's @ as it is.
std::string GoogleSegment(std::string_view model) {
  std::vector<std::string> parts = SplitList(model, '@');
  for (std::string& part : parts) part = http::PercentEncode(part);
  return Join(parts, "@");
}

std::string GeminiPath(const Route& route, std::string_view method) {
  const std::string model = GoogleSegment(route.model);
  return route.cloud == Cloud::kVertex ? VertexPath(route, model, method)
                                       : fmt::format("/v1beta/models/{}:{}", model, method);
}

}  // namespace

std::string_view Route::Name() const {
  if (cloud == Cloud::kVertex) return "vertex";
  if (cloud == Cloud::kBedrock) return api == Api::kConverse ? "converse" : "bedrock";
  return Dialect().name;
}

const agent::Dialect& Route::Dialect() const {
  switch (api) {
    case Api::kMessages:
      break;
    case Api::kResponses:
      return agent::kResponses;
    case Api::kChat:
      return agent::kChat;
    case Api::kGemini:
      return agent::kGemini;
    case Api::kConverse:
      return agent::kConverse;
  }
  return cloud == Cloud::kBedrock ? agent::kBedrockAnthropic : agent::kAnthropic;
}

std::string_view Route::UsualUpstream() const {
  if (cloud != Cloud::kNone) return cloud == Cloud::kBedrock ? "bedrock" : "vertex";
  if (api == Api::kGemini) return "gemini";
  return api == Api::kMessages ? "anthropic" : "openai";
}

const char* Route::KeyVariable() const {
  if (cloud == Cloud::kBedrock) return "AWS_BEARER_TOKEN_BEDROCK";
  if (cloud == Cloud::kVertex) return "CLOUDSDK_AUTH_ACCESS_TOKEN";
  if (api == Api::kGemini) return "GEMINI_API_KEY";
  return api == Api::kMessages ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
}

bool Route::IsClaude() const { return Lowercase(model).find("claude") != std::string::npos; }

bool Route::HasModelInBody() const { return cloud == Cloud::kNone && api != Api::kGemini; }

std::string Route::Path(bool streamed) const {
  if (api == Api::kGemini) {
    return GeminiPath(*this, streamed ? "streamGenerateContent?alt=sse" : "generateContent");
  }
  if (cloud == Cloud::kVertex) {
    return VertexPath(*this, GoogleSegment(model), streamed ? "streamRawPredict" : "rawPredict");
  }
  if (cloud == Cloud::kBedrock) {
    const bool converse = api == Api::kConverse;
    const std::string_view stream = converse ? "-stream" : "-with-response-stream";
    return fmt::format("/model/{}/{}{}", http::PercentEncode(model),
                       converse ? "converse" : "invoke", streamed ? stream : "");
  }
  if (api == Api::kMessages) return "/v1/messages";
  return api == Api::kResponses ? "/v1/responses" : "/v1/chat/completions";
}

std::string Route::CountingPath() const {
  if (api == Api::kGemini) return GeminiPath(*this, "countTokens");
  if (cloud == Cloud::kVertex) return VertexPath(*this, "count-tokens", "rawPredict");
  if (cloud == Cloud::kBedrock) {
    // It counts for a model, and not for a profile that routes to one.
    const std::string region = pricing::Spellings(model).back().dropped_region + ".";
    return fmt::format(
        "/model/{}/count-tokens",
        http::PercentEncode(model.substr(model.starts_with(region) ? region.size() : 0)));
  }
  if (api == Api::kMessages) return "/v1/messages/count_tokens";
  return api == Api::kResponses ? "/v1/responses/input_tokens" : "";
}

Route ChooseRoute(std::string_view dialect, const std::string& model, std::string_view upstream,
                  const http::Url& url) {
  Route route{.model = model, .region = RegionIn(url.address.host)};
  if (dialect.empty()) dialect = GuessDialect(route, upstream, url.address.host);
  if (dialect == "responses") route.api = Api::kResponses;
  if (dialect == "chat") route.api = Api::kChat;
  if (dialect == "converse") route.api = Api::kConverse;
  if (dialect == "gemini" || (dialect == "vertex" && !route.IsClaude())) route.api = Api::kGemini;
  if (dialect == "bedrock" || dialect == "converse") route.cloud = Cloud::kBedrock;
  if (dialect == "vertex") route.cloud = Cloud::kVertex;
  // As Gemini's own list of models has them.
  if (model.starts_with("models/")) route.model = model.substr(model.find('/') + 1);
  return route;
}

bool IsPublicHost(const std::string& host) {
  return host == "api.anthropic.com" || host == "api.openai.com" || host == kGeminiHost ||
         IsBedrock(host) || IsVertex(host) || GlobMatches("bedrock-mantle.*.api.aws", host);
}

}  // namespace secateur::verify
