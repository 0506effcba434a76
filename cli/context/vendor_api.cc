#include "cli/context/vendor_api.h"

#include <algorithm>
#include <cstdlib>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/status.h"
#include "common/http/message/url.h"
#include "common/json/document.h"

namespace secateur::cli {
namespace {

constexpr int kRetries = 2;

bool ShouldRetry(const absl::StatusOr<http::ClientResponse>& response) {
  if (!response.ok()) return absl::IsUnavailable(response.status());
  if (http::Succeeded(response->status)) return false;
  if (const std::string_view told = response->Header("x-should-retry");
      told == "true" || told == "false") {
    return told == "true";
  }
  const int status = response->status;
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

// Zero if the answer asks for none that can be read.
absl::Duration AskedWait(const http::ClientResponse& response) {
  const std::string after(response.Header("retry-after"));
  double wait = 0;
  if (absl::SimpleAtod(std::string(response.Header("retry-after-ms")), &wait)) {
    return absl::Milliseconds(wait);
  }
  if (absl::SimpleAtod(after, &wait)) return absl::Seconds(wait);
  absl::Time until;
  const bool is_date = absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", after, &until, nullptr);
  return is_date ? until - absl::Now() : absl::ZeroDuration();
}

absl::Duration WaitAfter(const absl::StatusOr<http::ClientResponse>& response, int retries) {
  const absl::Duration asked = response.ok() ? AskedWait(*response) : absl::ZeroDuration();
  return asked > absl::ZeroDuration() ? asked : absl::Milliseconds(500 << retries);
}

}  // namespace

absl::StatusOr<http::ClientResponse> FetchWithRetries(const http::ClientRequest& request) {
  for (int retries = 0;; ++retries) {
    absl::StatusOr<http::ClientResponse> response = http::Fetch(request);
    if (retries == kRetries || !ShouldRetry(response)) return response;
    absl::SleepFor(std::min(WaitAfter(response, retries), absl::Minutes(1)));
  }
}

absl::StatusOr<std::string> KeyFor(const std::string& url, const std::string& variable) {
  ASSIGN_OR_RETURN(const http::Url parsed, http::ParseUrl(url));
  if (!parsed.tls && !http::IsLoopback(parsed.address.host)) {
    return Invalid("{} is not https, so the key would travel in the clear", parsed.ToString());
  }
  const char* value = std::getenv(variable.c_str());
  std::string key(Trim(value == nullptr ? "" : value));
  if (key.empty()) return Invalid("set {} to the key", variable);
  if (Printable(key) != key) return Invalid("{} has a line break or the like in it", variable);
  return key;
}

std::string DescribeRefusal(const http::ClientResponse& response, const std::string& key) {
  constexpr size_t kLongestMessage = 500;
  json::Document document;
  const json::Value root = document.Parse(response.body);
  // AWS has it at the top.
  const std::string message = absl::StrReplaceAll(
      (root["error"] ? root["error"] : root)["message"].String(), {{key, "[the key]"}});
  return fmt::format("HTTP {}{}{}", response.status, message.empty() ? "" : ": ",
                     Printable(message.substr(0, kLongestMessage)));
}

}  // namespace secateur::cli
