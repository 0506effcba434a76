#include "agent/proxy/upstreams.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::agent {

Upstreams BuiltInUpstreams() {
  const auto origin = [](const char* host) {
    return http::Url{.tls = true, .address = {host, 443}};
  };
  return {{"anthropic", origin("api.anthropic.com")},
          {"openai", origin("api.openai.com")},
          {"chatgpt", origin("chatgpt.com")},
          {"gemini", origin("generativelanguage.googleapis.com")}};
}

absl::Status SetUpstream(Upstreams& upstreams, std::string_view name, std::string_view url) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, allowed)) {
    return Invalid("an upstream's name is made of letters, digits, - and _, as in gateway=URL");
  }
  absl::StatusOr<http::Url> parsed = http::ParseUrl(url);
  if (!parsed.ok()) return Within(fmt::format("upstream {}", name), parsed.status());
  if (!parsed->credentials.empty() || !parsed->query.empty()) {
    return Invalid("upstream {}: the URL may hold no password or query; clients send their own",
                   name);
  }
  while (parsed->path.ends_with('/')) parsed->path.pop_back();
  upstreams.insert_or_assign(std::string(name), *std::move(parsed));
  return absl::OkStatus();
}

absl::Status SetUpstream(Upstreams& upstreams, std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    return Invalid("an upstream is NAME=URL, such as anthropic=https://gateway.example.com");
  }
  return SetUpstream(upstreams, Trim(assignment.substr(0, equals)), assignment.substr(equals + 1));
}

}  // namespace secateur::agent
