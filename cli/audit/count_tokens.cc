#include "cli/audit/count_tokens.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include "common/base/quote.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/client.h"

namespace secateur::audit {
namespace {

constexpr int kAttempts = 3;
constexpr int kMaxWaitSeconds = 30;

absl::StatusOr<int64_t> Ask(const Counter& counter, const std::string& more_members) {
  const http::ClientRequest request{
      .method = "POST",
      .url = counter.base_url + "/v1/messages/count_tokens",
      .headers = {{"x-api-key", counter.key},
                  {"anthropic-version", "2023-06-01"},
                  {"Content-Type", "application/json"}},
      .body = fmt::format(R"({{"model":{},"messages":[{{"role":"user","content":"."}}]{}}})",
                          QuoteJson(counter.model), more_members)};
  for (int attempt = 1;; ++attempt) {
    ASSIGN_OR_RETURN(const http::ClientResponse response, http::Fetch(request));
    json::Document document;
    const json::Value answer = document.Parse(response.body);
    if (const auto tokens = answer["input_tokens"].Int(); tokens && response.status == 200) {
      return *tokens;
    }
    if (attempt == kAttempts || (response.status != 429 && response.status < 500)) {
      return absl::UnavailableError(fmt::format("count_tokens answered HTTP {}: {}",
                                                response.status,
                                                Printable(answer["error"]["message"].String())));
    }
    int wait = 0;
    if (!absl::SimpleAtoi(std::string(response.Header("retry-after")), &wait)) wait = attempt;
    absl::SleepFor(absl::Seconds(std::min(wait, kMaxWaitSeconds)));
  }
}

}  // namespace

absl::StatusOr<int64_t> CountWithModel(const Counter& counter, const Source& source) {
  std::vector<std::string> definitions;
  for (const Tool& tool : source.tools) {
    if (!tool.schema.empty()) definitions.push_back(tool.definition);
  }
  if (definitions.empty()) return 0;
  ASSIGN_OR_RETURN(const int64_t without, Ask(counter, ""));
  ASSIGN_OR_RETURN(const int64_t with,
                   Ask(counter, fmt::format(R"(,"tools":[{}])", Join(definitions, ","))));
  return with - without;
}

}  // namespace secateur::audit
