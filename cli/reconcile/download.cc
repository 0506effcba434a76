#include "cli/reconcile/download.h"

#include <algorithm>
#include <vector>

#include <absl/time/time.h>

#include "cli/context/vendor_api.h"
#include "cli/reconcile/report.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/ledger/times.h"

namespace secateur::reconcile {
namespace {

// The longest range that every one of these APIs takes.
constexpr int kDaysAQuery = 31;
constexpr size_t kMaxPages = 1000;

// The usage report and the cost report of one API, each with all of its query but the times.
struct Api {
  std::string_view reports[2];
};

constexpr Api kAnthropicAnalytics = {
    {"/v1/organizations/analytics/usage?time_bucket_width=1d&limit=1000&"
     "group_by%5B%5D=model",
     "/v1/organizations/analytics/cost?time_bucket_width=1d&limit=1000&"
     "group_by%5B%5D=model&group_by%5B%5D=cost_type"}};
constexpr Api kAnthropicLegacy = {
    {"/v1/organizations/usage_report/messages?bucket_width=1d&limit=31&group_by%5B%5D=model",
     "/v1/organizations/cost_report?bucket_width=1d&limit=31&group_by%5B%5D=description"}};
constexpr Api kOpenAi = {
    {"/v1/organization/usage/completions?bucket_width=1d&limit=31&group_by%5B%5D=model",
     "/v1/organization/costs?bucket_width=1d&limit=31&group_by%5B%5D=line_item"}};

std::string RangeOf(Vendor vendor, const Days& days) {
  const absl::Time from = absl::FromCivil(days.first, absl::UTCTimeZone());
  const absl::Time to = absl::FromCivil(days.end, absl::UTCTimeZone());
  if (vendor == Vendor::kOpenAi) {
    return fmt::format("&start_time={}&end_time={}", absl::ToUnixSeconds(from),
                       absl::ToUnixSeconds(to));
  }
  return fmt::format("&starting_at={}&ending_at={}",
                     http::PercentEncode(ledger::FormatInstant(from)),
                     http::PercentEncode(ledger::FormatInstant(to)));
}

http::Headers HeadersFor(const Account& account, const Api& api) {
  // Anthropic's SDK lacks the older reports, so those are asked for as its pages describe.
  if (&api == &kAnthropicLegacy) {
    return {{"x-api-key", account.admin_key}, {"anthropic-version", "2023-06-01"}};
  }
  http::Headers headers = {{"Authorization", "Bearer " + account.admin_key}};
  if (&api == &kAnthropicAnalytics) {
    headers.emplace_back("anthropic-version", "2026-10-21");
    headers.emplace_back("anthropic-beta", "analytics-usage-cost-2026-08-24");
  }
  return headers;
}

absl::Status Refusal(const http::ClientResponse& response, const Account& account) {
  const std::string refusal = cli::DescribeRefusal(response, account.admin_key);
  if (response.status == 401) {
    return absl::UnauthenticatedError(refusal + ". The reports need an admin key, not an API key");
  }
  const bool not_offered =
      response.status == 400 || response.status == 403 || response.status == 404;
  return not_offered ? absl::FailedPreconditionError(refusal) : absl::UnavailableError(refusal);
}

absl::Status AddPages(const Account& account, const Api& api, const std::string& target,
                      std::vector<std::string>& pages) {
  VendorReport checked;
  std::string next;
  do {
    if (pages.size() == kMaxPages) return Invalid("it has over {} pages", kMaxPages);
    const std::string page = next.empty() ? "" : "&page=" + http::PercentEncode(next);
    ASSIGN_OR_RETURN(http::ClientResponse response,
                     cli::FetchWithRetries({.url = account.url + target + page,
                                            .headers = HeadersFor(account, api),
                                            .timeout = std::chrono::minutes(2)}));
    if (response.status != 200) return Refusal(response, account);
    RETURN_IF_ERROR(ReadPages(response.body, checked, next));
    pages.push_back(std::move(response.body));
  } while (!next.empty());
  return absl::OkStatus();
}

absl::StatusOr<std::string> DownloadFrom(const Api& api, const Account& account, const Days& days) {
  std::vector<std::string> pages;
  for (absl::CivilDay first = days.first; first < days.end; first += kDaysAQuery) {
    const std::string range =
        RangeOf(account.vendor, {first, std::min(first + kDaysAQuery, days.end)});
    for (const std::string_view report : api.reports) {
      RETURN_IF_ERROR(Within(std::string(report.substr(0, report.find('?'))),
                             AddPages(account, api, std::string(report) + range, pages)));
    }
  }
  return "[" + Join(pages, ",\n") + "]\n";
}

}  // namespace

absl::StatusOr<std::string> Download(const Account& account, const Days& days) {
  if (account.vendor == Vendor::kOpenAi) return DownloadFrom(kOpenAi, account, days);
  absl::StatusOr<std::string> pages = DownloadFrom(kAnthropicAnalytics, account, days);
  // The analytics API is in beta, and closed to some organisations.
  if (!absl::IsFailedPrecondition(pages.status())) return pages;
  return DownloadFrom(kAnthropicLegacy, account, days);
}

}  // namespace secateur::reconcile
