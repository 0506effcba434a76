#include "agent/api/routes.h"

#include <charconv>
#include <functional>

#include "agent/accounting/timeline.h"
#include "agent/api/pipeline_metrics.h"
#include "agent/api/prometheus.h"
#include "agent/storage/gaps.h"
#include "common/base/status.h"
#include "common/ledger/query.h"
#include "common/protos/protojson.h"

namespace secateur::agent {
namespace {

constexpr int64_t kUsualSessions = 1000;
constexpr int64_t kMostSessions = 10'000;

absl::StatusOr<int64_t> Number(const http::Request& request, std::string_view name,
                               int64_t fallback) {
  const std::string_view text = request.Query(name);
  if (text.empty()) return fallback;
  int64_t number = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ptr == text.data() + text.size() && number >= 0) return number;
  return Invalid("{} must be a whole number, 0 or more", name);
}

void Serve(http::Routes& routes, const char* path, Account& account, const auto& read) {
  routes.Add("GET", path, [&account, read](const http::Request& request) {
    const auto answer = read(account, request);
    if (answer.ok()) return http::JsonResponse(200, ToJson(*answer) + "\n");
    return http::TextResponse(absl::IsInvalidArgument(answer.status()) ? 400 : 503,
                              fmt::format("{}\n", Message(answer.status())));
  });
}

absl::StatusOr<v1::PipelineMetrics> Pipeline(Account& account, const http::Request&) {
  return DescribeTotals(account.ReadTotals());
}

absl::StatusOr<v1::Events> Events(Account& account, const http::Request& request) {
  ASSIGN_OR_RETURN(const int64_t after, Number(request, "after", 0));
  ASSIGN_OR_RETURN(const int64_t limit, Number(request, "limit", Timeline::kRequests));
  return account.ReadEvents(after, limit);
}

absl::StatusOr<v1::Sessions> Sessions(Account& account, const http::Request& request) {
  ASSIGN_OR_RETURN(const int64_t limit, Number(request, "limit", kUsualSessions));
  ASSIGN_OR_RETURN(const int64_t offset, Number(request, "offset", 0));
  if (limit > kMostSessions) return Invalid("limit is at most {}; page with offset", kMostSessions);
  return account.ReadSessions(limit, offset);
}

absl::StatusOr<v1::UsageAnswer> Usage(const std::string& data_folder, Account& account,
                                      const http::Request& request) {
  ASSIGN_OR_RETURN(const v1::UsageQuery query, ledger::QueryFromParameters(request.query));
  ASSIGN_OR_RETURN(v1::UsageAnswer answer, account.ReadUsage(query));
  FlagGaps(data_folder, answer);
  return answer;
}

}  // namespace

void AddAccountRoutes(http::Routes& routes, Account& account, const std::string& data_folder) {
  Serve(routes, "/v1/pipeline", account, Pipeline);
  Serve(routes, "/v1/events", account, Events);
  Serve(routes, "/v1/sessions", account, Sessions);
  Serve(routes, "/v1/usage", account, std::bind_front(Usage, data_folder));
}

void AddMetricsRoute(http::Routes& routes, Account& account) {
  routes.Add("GET", "/metrics", [&account](const http::Request&) {
    return http::Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                          .body = PrometheusText(account.ReadTotals())};
  });
}

}  // namespace secateur::agent
