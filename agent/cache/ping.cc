#include "agent/cache/ping.h"

#include <cstdint>
#include <utility>

#include <absl/strings/numbers.h>

namespace secateur::agent {
namespace {

constexpr int kTooManyRequests = 429;
// A limit is near when less than one part in this many is left.
constexpr int64_t kRateLimitReserve = 5;

constexpr std::pair<std::string_view, std::string_view> kRateLimitHeaders[] = {
    {"anthropic-ratelimit-requests-remaining", "anthropic-ratelimit-requests-limit"},
    {"anthropic-ratelimit-input-tokens-remaining", "anthropic-ratelimit-input-tokens-limit"},
    {"anthropic-ratelimit-tokens-remaining", "anthropic-ratelimit-tokens-limit"},
};

// Vertex and Bedrock choose a stream by the path.
constexpr std::pair<std::string_view, std::string_view> kUnstreamed[] = {
    {":streamRawPredict", ":rawPredict"},
    {"/invoke-with-response-stream", "/invoke"},
};

std::optional<int64_t> NumberIn(const ResponseHead& head, std::string_view name) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(std::string(FindHeader(head.headers, name)), &number)) return std::nullopt;
  return number;
}

}  // namespace

bool MakePing(json::Value root, Overlay& body) {
  const json::Value choice = root["tool_choice"]["type"];
  if (root["thinking"]["type"].Is("enabled") || root["output_config"]["format"].IsSet() ||
      root["output_format"].IsSet() || choice.Is("tool") || choice.Is("any")) {
    return false;
  }
  // Sending these again would do more than read a cache: it would reach other servers, or change
  // what the provider holds.
  for (const std::string_view key : {"mcp_servers", "container", "thread"}) {
    if (root[key].IsSet()) return false;
  }
  const json::Value limit = root.Only("max_tokens");
  const json::Value stream = root.Only("stream");
  if (!limit.Int() || !body.Intact(limit.Raw())) return false;
  if (root["stream"] && !(stream && body.Intact(stream.Raw()))) return false;
  body.Replace(limit.Raw(), "0");
  if (stream) body.Replace(stream.Raw(), "false");
  return true;
}

std::string UnstreamedPath(std::string_view path) {
  for (const auto& [streamed, whole] : kUnstreamed) {
    if (!path.ends_with(streamed)) continue;
    return std::string(path.substr(0, path.size() - streamed.size())).append(whole);
  }
  return std::string(path);
}

bool IsNearRateLimit(const ResponseHead& head) {
  for (const auto& [remaining_header, limit_header] : kRateLimitHeaders) {
    const std::optional<int64_t> remaining = NumberIn(head, remaining_header);
    const std::optional<int64_t> limit = NumberIn(head, limit_header);
    if (remaining && limit && *remaining < *limit / kRateLimitReserve) return true;
  }
  return head.status == kTooManyRequests;
}

}  // namespace secateur::agent
