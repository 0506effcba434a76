#include "cli/verify/sender.h"

#include <chrono>
#include <cstdlib>

#include <absl/time/clock.h>

#include "cli/context/vendor_api.h"
#include "common/base/status.h"

namespace secateur::verify {

absl::StatusOr<Sender> Sender::Create(const Route& route, const http::Url& upstream) {
  const std::string url = upstream.ToString();
  const auto is_set = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  Sender sender;
  sender.route_ = route;
  sender.upstream_ = upstream;
  if (route.cloud != Cloud::kBedrock || is_set(route.KeyVariable())) {
    ASSIGN_OR_RETURN(sender.key_, cli::KeyFor(url, route.KeyVariable()));
    return sender;
  }
  if (!is_set("AWS_ACCESS_KEY_ID")) {
    return Invalid("set {}, or run: eval \"$(aws configure export-credentials --format env)\"",
                   route.KeyVariable());
  }
  if (route.region.empty()) return Invalid("give --region, which AWS's signature covers");
  ASSIGN_OR_RETURN(sender.aws_.key_id, cli::KeyFor(url, "AWS_ACCESS_KEY_ID"));
  ASSIGN_OR_RETURN(sender.aws_.secret, cli::KeyFor(url, "AWS_SECRET_ACCESS_KEY"));
  sender.aws_.session_token = cli::KeyFor(url, "AWS_SESSION_TOKEN").value_or("");
  sender.key_ = sender.aws_.session_token.empty() ? sender.aws_.secret : sender.aws_.session_token;
  return sender;
}

http::Headers Sender::HeadersFor(const std::string& path, std::string_view body) const {
  http::Headers headers = {{"Content-Type", "application/json"}};
  const bool own_host = route_.cloud == Cloud::kNone;
  if (!aws_.key_id.empty()) {
    const http::Head plain{.method = "POST", .fields = {{headers[0].first, headers[0].second}}};
    const agent::proxy::SignedHead signed_head(plain, {.upstream = &upstream_, .path = path},
                                               {&body, 1}, {route_.region, "bedrock"}, aws_,
                                               absl::Now());
    http::Headers all;
    for (const auto& [name, value] : signed_head.head().fields) all.emplace_back(name, value);
    return all;
  }
  if (own_host && route_.api == Api::kMessages) {
    headers.emplace_back("x-api-key", key_);
    headers.emplace_back("anthropic-version", "2023-06-01");
  } else if (own_host && route_.api == Api::kGemini) {
    headers.emplace_back("x-goog-api-key", key_);
  } else {
    headers.emplace_back("Authorization", "Bearer " + key_);
  }
  return headers;
}

Reply Sender::Post(std::string_view path, const std::string& body) {
  // A gateway's URL often has the API's version in it.
  const std::string_view version = path.substr(0, path.find('/', 1));
  if (upstream_.path.ends_with(version)) path.remove_prefix(version.size());
  const auto response =
      cli::FetchWithRetries({.method = "POST",
                             .url = upstream_.ToString() + std::string(path),
                             .headers = HeadersFor(upstream_.path + std::string(path), body),
                             .body = body,
                             .timeout = std::chrono::minutes(3)});
  last_failure_ =
      response.ok() ? cli::DescribeRefusal(*response, key_) : Message(response.status());
  return response.ok() ? Reply{response->status, response->body} : Reply();
}

}  // namespace secateur::verify
