#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <absl/status/status.h>

#include "common/http/message/url.h"

namespace secateur::agent {

// By name, which is the first segment of a request's path. A URL's path has no trailing slash.
using Upstreams = std::map<std::string, http::Url, std::less<>>;

// `anthropic`, `openai`, `chatgpt` and `gemini`, each the provider's bare origin.
Upstreams BuiltInUpstreams();

// Adds or replaces one.
absl::Status SetUpstream(Upstreams& upstreams, std::string_view name, std::string_view url);
// The same, from NAME=URL.
absl::Status SetUpstream(Upstreams& upstreams, std::string_view assignment);

}  // namespace secateur::agent
