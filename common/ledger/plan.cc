#include "common/ledger/plan.h"

#include <algorithm>
#include <functional>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"

namespace secateur::ledger {
namespace {

constexpr int64_t kMinute = 60;
constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 86400;

struct Window {
  int64_t from;
  int64_t to;
};

int64_t RoundUp(int64_t time, Grain grain) {
  return RowStart(time + static_cast<int64_t>(grain) - 1, grain);
}

int64_t Start(absl::CivilSecond civil, absl::TimeZone zone) {
  return absl::ToUnixSeconds(absl::FromCivil(civil, zone));
}

int64_t EndOfThisMinute(absl::Time now) {
  return RowStart(absl::ToUnixSeconds(now), Grain::kMinute) + kMinute;
}

absl::StatusOr<Window> NamedWindow(std::string_view typed, absl::Time now, absl::TimeZone zone) {
  const std::string name = typed.empty() ? "7d" : Lowercase(Trim(typed));
  const int64_t end = EndOfThisMinute(now);
  const absl::CivilDay today = absl::ToCivilDay(now, zone);
  const absl::CivilMonth month(today);
  if (name == "today") return Window{Start(today, zone), end};
  if (name == "yesterday") return Window{Start(today - 1, zone), Start(today, zone)};
  if (name == "month") return Window{Start(month, zone), end};
  if (name == "last-month") return Window{Start(month - 1, zone), Start(month, zone)};
  const absl::StatusOr<absl::Duration> span = ParseSpan(name);
  if (!span.ok()) {
    return Invalid("window: {}, or as today, yesterday, month or last-month",
                   Message(span.status()));
  }
  const int64_t seconds = absl::ToInt64Seconds(*span);
  const int64_t from = std::max<int64_t>(absl::ToUnixSeconds(now) - seconds, 0);
  // A long window starts on the hour, which spares the store its minute rows.
  return Window{RowStart(from, seconds > 2 * kDay ? Grain::kHour : Grain::kMinute), end};
}

absl::StatusOr<Window> FindWindow(const v1::UsageQuery& query, absl::Time now,
                                  absl::TimeZone zone) {
  if (query.from().empty() && query.to().empty()) return NamedWindow(query.window(), now, zone);
  if (!query.window().empty()) return Invalid("give either window, or from and to");
  if (query.from().empty()) return Invalid("to needs from");
  const absl::StatusOr<absl::Time> from = ParseInstant(query.from(), zone);
  RETURN_IF_ERROR(Within("from", from.status()));
  Window window{RowStart(absl::ToUnixSeconds(*from), Grain::kMinute), EndOfThisMinute(now)};
  if (!query.to().empty()) {
    const absl::StatusOr<absl::Time> to = ParseInstant(query.to(), zone);
    RETURN_IF_ERROR(Within("to", to.status()));
    const bool bare_date = query.to().find(':') == std::string::npos;
    window.to = bare_date ? Start(absl::ToCivilDay(*to, zone) + 1, zone)
                          : RoundUp(absl::ToUnixSeconds(*to), Grain::kMinute);
  }
  if (window.from >= window.to) {
    return Invalid("from must be before {}", query.to().empty() ? "now" : "to");
  }
  return window;
}

absl::Status FindGroup(const v1::UsageQuery& query, UsagePlan& plan) {
  static constexpr std::pair<std::string_view, GroupBy> kGroups[] = {
      {"", GroupBy::kNone},         {"host", GroupBy::kHost},
      {"model", GroupBy::kModel},   {"endpoint", GroupBy::kEndpoint},
      {"client", GroupBy::kClient}, {"billing", GroupBy::kBilling},
      {"list", GroupBy::kList},     {"revision", GroupBy::kRevision}};
  constexpr std::string_view kLabelPrefix = "label:";
  const std::string_view typed = Trim(query.group());
  plan.group = Lowercase(typed);
  if (plan.group.starts_with(kLabelPrefix) && typed.size() > kLabelPrefix.size()) {
    plan.group_by = GroupBy::kLabel;
    plan.label = Trim(typed.substr(kLabelPrefix.size()));
    plan.group = std::string(kLabelPrefix) + plan.label;
    return absl::OkStatus();
  }
  for (const auto& [name, group_by] : kGroups) {
    plan.group_by = group_by;
    if (name == plan.group) return absl::OkStatus();
  }
  return Invalid(
      "group: \"{}\" is none of host, label:KEY, model, endpoint, client, billing, list and "
      "revision",
      Printable(typed));
}

std::string DefaultResolution(const Window& window, GroupBy group_by) {
  const int64_t length = window.to - window.from;
  if (group_by != GroupBy::kNone) return "total";
  if (length <= 2 * kHour) return "minute";
  if (length <= 2 * kDay + kHour) return "hour";
  return length <= 100 * kDay ? "day" : "month";
}

// Gives the first bucket edge after a time.
using NextEdge = std::function<int64_t(int64_t)>;

absl::StatusOr<NextEdge> FindNextEdge(const std::string& resolution, const Window& window,
                                      absl::TimeZone zone) {
  const auto day_of = [zone](int64_t time) {
    return absl::ToCivilDay(absl::FromUnixSeconds(time), zone);
  };
  if (resolution == "total") return [window](int64_t) { return window.to; };
  if (resolution == "month") {
    return [=](int64_t time) { return Start(absl::CivilMonth(day_of(time)) + 1, zone); };
  }
  if (resolution == "week") {
    return [=](int64_t time) {
      return Start(absl::NextWeekday(day_of(time), absl::Weekday::monday), zone);
    };
  }
  const bool named = resolution == "minute" || resolution == "hour" || resolution == "day";
  const absl::StatusOr<absl::Duration> span =
      ParseSpan(named ? "1" + resolution.substr(0, 1) : resolution);
  const int64_t step = span.ok() ? absl::ToInt64Seconds(*span) : 0;
  if (step == 0 || step % kMinute != 0) {
    return Invalid(
        "resolution: \"{}\" is none of minute, hour, day, week, month, total, and whole minutes "
        "such as 15m",
        Printable(resolution));
  }
  if (step % kDay == 0) {
    return [=](int64_t time) { return Start(day_of(time) + step / kDay, zone); };
  }
  return [=](int64_t time) {
    const int64_t local = time + zone.At(absl::FromUnixSeconds(time)).offset;
    return time + step - (local % step + step) % step;
  };
}

Grain FinestKept(int64_t time, const Retention& retention) {
  if (RowStart(time, Grain::kHour) >= retention.minutes_since) return Grain::kMinute;
  return RowStart(time, Grain::kDay) >= retention.hours_since ? Grain::kHour : Grain::kDay;
}

// Moves each edge that would split a row whose finer rows are gone.
void FitToRetention(const Retention& retention, UsagePlan& plan) {
  Grain coarsest = Grain::kMinute;
  for (int64_t& edge : plan.edges) {
    const Grain grain = FinestKept(edge, retention);
    const int64_t fitted =
        &edge == &plan.edges.back() ? RoundUp(edge, grain) : RowStart(edge, grain);
    if (fitted != edge) coarsest = std::max(coarsest, grain);
    edge = fitted;
  }
  plan.edges.erase(std::unique(plan.edges.begin(), plan.edges.end()), plan.edges.end());
  if (coarsest != Grain::kMinute) {
    plan.notes.push_back(
        fmt::format("The ledger keeps only whole UTC {} that far back, so times were moved to fit.",
                    coarsest == Grain::kHour ? "hours" : "days"));
  }
}

void AddReads(int64_t from, int64_t to, Grain grain, std::vector<Read>& reads) {
  if (from >= to) return;
  const Grain finer = grain == Grain::kDay ? Grain::kHour : Grain::kMinute;
  const int64_t first = RoundUp(from, grain);
  const int64_t last = RowStart(to, grain);
  if (first >= last) {
    if (grain != Grain::kMinute) AddReads(from, to, finer, reads);
    return;
  }
  AddReads(from, first, finer, reads);
  if (!reads.empty() && reads.back().grain == grain) {
    reads.back().to = last;
  } else {
    reads.push_back({grain, first, last});
  }
  AddReads(last, to, finer, reads);
}

}  // namespace

absl::StatusOr<UsagePlan> PlanUsage(const v1::UsageQuery& query, absl::Time now,
                                    const Retention& retention) {
  UsagePlan plan;
  if (EqualsIgnoringCase(Trim(query.tz()), "local")) {
    return Invalid("tz: \"local\" would be the server's; use an IANA name such as Europe/Berlin");
  }
  const absl::StatusOr<absl::TimeZone> zone = ParseZone(query.tz());
  RETURN_IF_ERROR(Within("tz", zone.status()));
  plan.zone = *zone;
  ASSIGN_OR_RETURN(const Window window, FindWindow(query, now, plan.zone));
  RETURN_IF_ERROR(FindGroup(query, plan));

  const std::string labels = Lowercase(Trim(query.labels()));
  plan.labels_now = labels == "now";
  if (!labels.empty() && labels != "then" && labels != "now") {
    return Invalid("labels: \"{}\" is neither then nor now", Printable(labels));
  }

  plan.resolution = query.resolution().empty() ? DefaultResolution(window, plan.group_by)
                                               : Lowercase(Trim(query.resolution()));
  ASSIGN_OR_RETURN(const NextEdge next_edge, FindNextEdge(plan.resolution, window, plan.zone));
  for (int64_t edge = window.from; edge < window.to; edge = next_edge(edge)) {
    if (plan.edges.size() == kMaxTimeBuckets) {
      return Invalid("resolution: that makes more than {} buckets; choose a coarser one",
                     kMaxTimeBuckets);
    }
    plan.edges.push_back(edge);
  }
  plan.edges.push_back(window.to);
  FitToRetention(retention, plan);

  for (size_t i = 1; i < plan.edges.size(); ++i) {
    // Nothing has happened after now, so today's roll-up serves as well as its hours and minutes.
    const bool up_to_now = i + 1 == plan.edges.size() && window.to == EndOfThisMinute(now);
    const int64_t end = up_to_now ? RoundUp(plan.edges[i], Grain::kDay) : plan.edges[i];
    AddReads(plan.edges[i - 1], end, Grain::kDay, plan.reads);
  }
  return plan;
}

}  // namespace secateur::ledger
