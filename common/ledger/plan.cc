#include "common/ledger/plan.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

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
  if (absl::CivilMonth named;
      name.size() == 7 && absl::ParseCivilTime(name, &named) && named.year() > 1970) {
    if (named > month) return Invalid("window: {} has not begun", name);
    return Window{Start(named, zone), named == month ? end : Start(named + 1, zone)};
  }
  const absl::StatusOr<absl::Duration> span = ParseSpan(name);
  if (!span.ok()) {
    return Invalid("window: {}, or as today, yesterday, month, last-month or 2027-01",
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

std::string DefaultResolution(const Window& window, bool grouped) {
  const int64_t length = window.to - window.from;
  if (grouped) return "total";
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

// Moves each edge that would split a row whose finer rows are gone to that row's nearer end. The
// rule is the same for a window's two ends, so that one month starts where the last one stopped.
void FitToRetention(const Retention& retention, UsagePlan& plan) {
  Grain coarsest = Grain::kMinute;
  const std::vector<int64_t> asked = std::exchange(plan.edges, {});
  for (const int64_t edge : asked) {
    const Grain grain = retention.FinestKept(edge);
    const int64_t fitted = RowStart(edge + (static_cast<int64_t>(grain) - 1) / 2, grain);
    if (fitted != edge) coarsest = std::max(coarsest, grain);
    if (plan.edges.empty() || plan.edges.back() != fitted) {
      plan.edges.push_back(fitted);
      plan.starts.push_back(edge);
    } else if (std::abs(edge - fitted) < std::abs(plan.starts.back() - fitted)) {
      plan.starts.back() = edge;
    }
  }
  if (plan.edges.size() == 1) {
    // The window was shorter than a row.
    const Grain grain = retention.FinestKept(asked.front());
    plan.edges = {RowStart(asked.front(), grain), RoundUp(asked.back(), grain)};
    plan.starts = plan.edges;
  }
  plan.starts.pop_back();
  if (coarsest != Grain::kMinute) {
    plan.notes.push_back(
        fmt::format("The ledger keeps only whole UTC {} that far back, so times were moved to fit.",
                    coarsest == Grain::kHour ? "hours" : "days"));
  }
}

Grain Finer(Grain grain, int64_t time, const Retention& retention) {
  if (grain == Grain::kDay) return Grain::kHour;
  return grain == Grain::kHour && time >= retention.half_hours_since ? Grain::kHalfHour
                                                                     : Grain::kMinute;
}

void AddReads(int64_t from, int64_t to, Grain grain, const Retention& retention,
              std::vector<Read>& reads) {
  if (from >= to) return;
  const int64_t first = RoundUp(from, grain);
  const int64_t last = RowStart(to, grain);
  const auto add_finer = [&](int64_t start, int64_t end) {
    if (grain != Grain::kMinute) {
      AddReads(start, end, Finer(grain, start, retention), retention, reads);
    }
  };
  if (first >= last) return add_finer(from, to);
  add_finer(from, first);
  if (!reads.empty() && reads.back().grain == grain) {
    reads.back().to = last;
  } else {
    reads.push_back({grain, first, last});
  }
  add_finer(last, to);
}

}  // namespace

Grain Retention::FinestKept(int64_t time) const {
  if (RowStart(time, Grain::kHour) >= minutes_since) return Grain::kMinute;
  return RowStart(time, Grain::kDay) >= hours_since ? Grain::kHour : Grain::kDay;
}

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
  ASSIGN_OR_RETURN(plan.groupings, ParseGroupings(query.group()));

  const std::string labels = Lowercase(Trim(query.labels()));
  plan.labels_now = labels == "now";
  if (!labels.empty() && labels != "then" && labels != "now") {
    return Invalid("labels: \"{}\" is neither then nor now", Printable(labels));
  }

  plan.resolution = query.resolution().empty() ? DefaultResolution(window, !plan.groupings.empty())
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
    AddReads(plan.edges[i - 1], end, Grain::kDay, retention, plan.reads);
  }
  return plan;
}

}  // namespace secateur::ledger
