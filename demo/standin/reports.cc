#include "demo/standin/reports.h"

#include <algorithm>
#include <string_view>

#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "demo/standin/json.h"

namespace secateur::standin {
namespace {

enum class Api { kAnalytics, kLegacy, kOpenAi };

struct Report {
  std::string_view path;
  Api api;
  bool of_costs;
  int64_t highest_limit;
  // What must be in `group_by[]` for a result to name its model.
  std::string_view names_model;
};

constexpr Report kReports[] = {
    {"/v1/organizations/analytics/usage", Api::kAnalytics, false, 1000, "model"},
    {"/v1/organizations/analytics/cost", Api::kAnalytics, true, 1000, "model"},
    {"/v1/organizations/usage_report/messages", Api::kLegacy, false, 31, "model"},
    {"/v1/organizations/cost_report", Api::kLegacy, true, 31, "description"},
    {"/v1/organization/usage/completions", Api::kOpenAi, false, 31, "model"},
    {"/v1/organization/costs", Api::kOpenAi, true, 180, "line_item"},
};

// A repeated parameter has its values with commas between.
std::map<std::string, std::string> ParametersOf(std::string_view target) {
  std::map<std::string, std::string> parameters;
  for (const std::string& pair : SplitList(target.substr(target.find('?') + 1), '&')) {
    const size_t equals = std::min(pair.find('='), pair.size() - 1);
    std::string& value = parameters[http::PercentDecode(pair.substr(0, equals))];
    value += (value.empty() ? "" : ",") + http::PercentDecode(pair.substr(equals + 1));
  }
  return parameters;
}

absl::StatusOr<absl::CivilDay> DayIn(const std::string& text, Api api) {
  int64_t seconds = 0;
  absl::Time time;
  if (api == Api::kOpenAi ? !absl::SimpleAtoi(text, &seconds)
                          : !absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) {
    return Invalid("the start and the end of the range are required");
  }
  return absl::ToCivilDay(time + absl::Seconds(seconds), absl::UTCTimeZone());
}

Object Bucket(absl::CivilDay day, Api api) {
  const absl::Time start = absl::FromCivil(day, absl::UTCTimeZone());
  const absl::Time end = start + absl::Hours(24);
  if (api == Api::kOpenAi) {
    return {{"object", "bucket"},
            {"start_time", absl::ToUnixSeconds(start)},
            {"end_time", absl::ToUnixSeconds(end)}};
  }
  const auto text = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
  };
  return {{"starting_at", text(start)}, {"ending_at", text(end)}};
}

Object FiguresOf(const Report& report, const Reports::Line& line) {
  const Tokens& tokens = line.tokens;
  const double dollars = static_cast<double>(line.nanos) / 1e9;
  if (report.api == Api::kOpenAi) {
    if (report.of_costs) return {{"amount", Object{{"value", dollars}, {"currency", "usd"}}}};
    return {{"input_tokens", tokens.Prompt()},
            {"input_cached_tokens", tokens.cache_read},
            {"input_cache_write_tokens", tokens.short_write + tokens.long_write},
            {"input_cache_write_12h_tokens", tokens.long_write},
            {"output_tokens", tokens.output}};
  }
  if (report.of_costs)
    return {{"amount", fmt::format("{:.7f}", dollars * 100)}, {"currency", "USD"}};
  return {{"uncached_input_tokens", tokens.input},
          {"cache_read_input_tokens", tokens.cache_read},
          {"cache_creation", Object{{"ephemeral_5m_input_tokens", tokens.short_write},
                                    {"ephemeral_1h_input_tokens", tokens.long_write}}},
          {"output_tokens", tokens.output}};
}

// The analytics API has an entry for each day and model; the others one for each day.
void AddEntries(const Report& report, const Reports::Lines& lines, absl::CivilDay day, bool named,
                Array& entries) {
  Array results;
  for (auto line = lines.lower_bound({day, ""}); line != lines.end() && line->first.first == day;
       ++line) {
    const std::string& model = line->first.second;
    if (!model.starts_with(report.api == Api::kOpenAi ? "gpt-" : "claude-")) continue;
    const bool by_item = report.names_model == "line_item";
    const Json name = named ? Json(by_item ? model + ", tokens" : model) : Json();
    Object figures = FiguresOf(report, line->second);
    if (report.api == Api::kAnalytics) {
      Object entry = Bucket(day, report.api);
      entry["group"] = Object{{"model", name}};
      entry[report.of_costs ? "cost" : "usage"] = std::move(figures);
      entries.push_back(std::move(entry));
    } else {
      figures[by_item ? "line_item" : "model"] = name;
      results.push_back(std::move(figures));
    }
  }
  if (report.api == Api::kAnalytics) return;
  Object bucket = Bucket(day, report.api);
  bucket["results"] = std::move(results);
  entries.push_back(std::move(bucket));
}

absl::StatusOr<Json> Page(const Report& report, const Reports::Lines& lines,
                          const Request& request) {
  std::map<std::string, std::string> asked = ParametersOf(request.target);
  const bool openai = report.api == Api::kOpenAi;
  ASSIGN_OR_RETURN(const auto first,
                   DayIn(asked[openai ? "start_time" : "starting_at"], report.api));
  ASSIGN_OR_RETURN(const auto end, DayIn(asked[openai ? "end_time" : "ending_at"], report.api));
  int64_t limit = 7;
  if (asked.contains("limit") &&
      (!absl::SimpleAtoi(asked["limit"], &limit) || limit < 1 || limit > report.highest_limit)) {
    return Invalid("limit: must be from 1 to {}", report.highest_limit);
  }
  if (report.api == Api::kAnalytics) {
    if (FindHeader(request.headers, "anthropic-beta").find("analytics-usage-cost-") ==
        std::string::npos) {
      return Invalid("this endpoint needs its beta header");
    }
    if (asked["time_bucket_width"] != "1d") return Invalid("the stand-in has only days");
  }
  if (end - first > (report.api == Api::kAnalytics ? 31 : 1000))
    return Invalid("the range is too long");
  Array entries;
  const bool named = std::ranges::count(SplitList(asked["group_by[]"]), report.names_model) > 0;
  for (absl::CivilDay day = first; day < end; ++day) AddEntries(report, lines, day, named, entries);

  // A cursor is opaque, and may need escaping.
  constexpr std::string_view kCursor = "page_+/=";
  size_t skip = 0;
  const std::string& cursor = asked["page"];
  if (!cursor.empty() &&
      (!cursor.starts_with(kCursor) || !absl::SimpleAtoi(cursor.substr(kCursor.size()), &skip) ||
       skip > entries.size())) {
    return Invalid("page: not a cursor");
  }
  const size_t stop =
      std::min(entries.size(), skip + std::min<size_t>(limit, Reports::kEntriesAPage));
  const bool more = stop < entries.size();
  return Object{{"data", Array(entries.data() + skip, entries.data() + stop)},
                {"has_more", more},
                {"next_page", more ? Json(fmt::format("{}{}", kCursor, stop)) : Json()}};
}

Response AsResponse(int status, const Json& body) {
  return {status, {{"Content-Type", "application/json"}}, {{Print(body)}}};
}

Response Refusal(int status, std::string_view message) {
  return AsResponse(status, Object{{"error", Object{{"message", message}}}});
}

}  // namespace

void Reports::Note(absl::Time time, const Receipt& receipt) {
  if (receipt.status != 200 || receipt.question.counts_tokens) return;
  Line& line = lines_[{absl::ToCivilDay(time, absl::UTCTimeZone()), receipt.question.model}];
  line.nanos += receipt.nanos.value_or(0);
  line.tokens += receipt.tokens;
}

std::optional<Response> Reports::Handle(const Request& request) const {
  if (request.method != "GET") return std::nullopt;
  const std::string path = request.target.substr(0, request.target.find('?'));
  const Report* report = std::ranges::find(kReports, path, &Report::path);
  if (report == std::end(kReports)) return std::nullopt;
  const bool openai = report->api == Api::kOpenAi;
  std::string_view key = FindHeader(request.headers, "authorization");
  key = key.starts_with("Bearer ") ? key.substr(key.find(' ') + 1) : "";
  if (key.empty() && !openai) key = FindHeader(request.headers, "x-api-key");
  if (!key.starts_with(openai ? "sk-admin-" : "sk-ant-admin")) {
    return Refusal(401, fmt::format("Incorrect API key provided: {}", key));
  }
  const absl::StatusOr<Json> page = Page(*report, lines_, request);
  return page.ok() ? AsResponse(200, *page) : Refusal(400, Message(page.status()));
}

}  // namespace secateur::standin
