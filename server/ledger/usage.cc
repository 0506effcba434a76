#include "server/ledger/usage.h"

#include <map>
#include <set>
#include <unordered_map>

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "common/base/text.h"
#include "common/ledger/answer.h"
#include "common/ledger/times.h"
#include "server/ledger/gaps.h"
#include "server/ledger/pages.h"
#include "server/ledger/retention.h"
#include "server/ledger/whole_days.h"
#include "server/store/hosts.h"
#include "server/store/messages.h"

namespace secateur::server {
namespace {

using ledger::Grain;
using ledger::GroupBy;

// A connected host says twice a minute that it has nothing more.
constexpr absl::Duration kReportingLag = absl::Minutes(1);
constexpr size_t kHostsNamedInANote = 3;
// In place of a label set.
constexpr int64_t kPresentLabels = 0;

// Looking a host's pages up costs about as much as passing over those of this many.
constexpr size_t kLookUpCost = 12;

// Sorts the cells of one query into its groups.
class Scan {
 public:
  Scan(sql::Connection& db, const ledger::UsagePlan& plan, const Selector& selector,
       const std::vector<Host>& hosts, const LabelHistories& relabelled)
      : db_(db), plan_(plan), selector_(selector), relabelled_(relabelled), builder_(plan) {
    for (const Host& host : hosts) hosts_[host.number] = &host;
  }

  // Call it last. The roll-up by label set is far smaller, and serves wherever hosts need not be
  // told apart.
  absl::StatusOr<v1::UsageAnswer> Run() {
    if (plan_.group_by == GroupBy::kHost || plan_.label == kNameLabel ||
        selector_.Mentions(kNameLabel)) {
      RETURN_IF_ERROR(AddHosts([](int64_t) { return true; }));
    } else {
      const LabelSets outdated = plan_.labels_now ? OutdatedSets() : LabelSets();
      RETURN_IF_ERROR(AddLabelSets(outdated));
      RETURN_IF_ERROR(AddHosts([&](int64_t label_set) { return outdated.contains(label_set); }));
    }
    RETURN_IF_ERROR(lookups_);
    return std::move(builder_).Finish();
  }

  // Whether the selector matches the host now or, by the labels of the time, within the window.
  bool Covers(const Host& host) {
    if (selector_.Matches(host.labels)) return true;
    const auto history = relabelled_.find(host.number);
    if (plan_.labels_now || history == relabelled_.end()) return false;
    const std::vector<LabelPeriod>& periods = history->second;
    for (size_t i = 0; i + 1 < periods.size(); ++i) {
      if (periods[i].since < plan_.edges.back() && periods[i + 1].since >= plan_.edges.front() &&
          Judge(host.number, periods[i].label_set).selected) {
        return true;
      }
    }
    return false;
  }

 private:
  using LabelSets = absl::flat_hash_set<int64_t>;

  struct Verdict {
    bool selected = false;
    std::string group;

    bool operator==(const Verdict&) const = default;
  };

  // Those that a host has left for labels that this query treats otherwise.
  LabelSets OutdatedSets() {
    LabelSets outdated;
    for (const auto& [number, periods] : relabelled_) {
      const Verdict& now = Judge(kAnyHost, periods.back().label_set);
      for (const LabelPeriod& period : periods) {
        if (Judge(kAnyHost, period.label_set) != now) outdated.insert(period.label_set);
      }
    }
    return outdated;
  }

  absl::Status AddLabelSets(const LabelSets& left_out) {
    const auto wanted = [&](int64_t label_set) {
      return !left_out.contains(label_set) && Judge(kAnyHost, label_set).selected;
    };
    for (const Booking& booking : bookings_) {
      const auto visit = [&](int64_t start, int64_t label_set, const v1::LedgerCell& cell) {
        Book(booking, start, Judge(kAnyHost, label_set), cell);
      };
      RETURN_IF_ERROR(VisitCells(db_, Scope::kLabelSet, booking.read, by_key_, wanted, visit));
    }
    return absl::OkStatus();
  }

  // Adds, from the hosts' own pages, the cells of the label sets that `takes` accepts.
  absl::Status AddHosts(absl::FunctionRef<bool(int64_t label_set)> takes) {
    std::vector<int64_t> numbers;
    for (const auto& [number, host] : hosts_) {
      const auto counts = [&](const LabelPeriod& period) {
        return takes(period.label_set) && JudgeCell(host->number, period.label_set).selected;
      };
      const auto history = relabelled_.find(number);
      if (history == relabelled_.end() ? counts({.label_set = host->label_set})
                                       : std::ranges::any_of(history->second, counts)) {
        numbers.push_back(number);
      }
    }
    if (numbers.empty()) return absl::OkStatus();
    std::ranges::sort(numbers);
    std::vector<bool> members(numbers.back() + 1);
    for (const int64_t number : numbers) members[number] = true;
    const auto wanted = [&](int64_t number) { return number <= numbers.back() && members[number]; };
    for (const Booking& booking : bookings_) {
      const auto visit = [&](int64_t start, int64_t number, const v1::LedgerCell& cell) {
        if (takes(cell.label_set()))
          Book(booking, start, JudgeCell(number, cell.label_set()), cell);
      };
      RETURN_IF_ERROR(numbers.size() * kLookUpCost <= hosts_.size()
                          ? VisitCellsOfHosts(db_, numbers, booking.read, by_key_, visit)
                          : VisitCells(db_, Scope::kHost, booking.read, by_key_, wanted, visit));
    }
    return absl::OkStatus();
  }

  void Book(const Booking& booking, int64_t start, const Verdict& verdict,
            const v1::LedgerCell& cell) {
    if (!verdict.selected) return;
    const std::string& group = by_key_ ? GroupOfKey(cell.key()) : verdict.group;
    builder_.Add(booking.add_at.value_or(start), group, cell.counts());
    if (booking.subtract_at) builder_.Subtract(*booking.subtract_at, group, cell.counts());
  }

  const Verdict& JudgeCell(int64_t number, int64_t label_set) {
    return Judge(number, plan_.labels_now ? kPresentLabels : label_set);
  }

  const Verdict& Judge(int64_t number, int64_t label_set) {
    const int64_t pair = number << 32 | label_set;
    if (pair != last_pair_) {
      const auto [entry, added] = verdicts_.try_emplace(pair);
      if (added) entry->second = JudgeAfresh(number, label_set);
      last_pair_ = pair;
      last_verdict_ = &entry->second;
    }
    return *last_verdict_;
  }

  Verdict JudgeAfresh(int64_t number, int64_t label_set) {
    const auto host = hosts_.find(number);
    const bool known = host != hosts_.end();
    const bool as_now =
        known && (label_set == kPresentLabels || label_set == host->second->label_set);
    Labels then;
    if (!as_now) {
      then = LabelsOf(label_set);
      if (known) then[std::string(kNameLabel)] = host->second->name;
    }
    const Labels& labels = as_now ? host->second->labels : then;
    const auto group =
        labels.find(plan_.group_by == GroupBy::kHost ? std::string(kNameLabel) : plan_.label);
    return {.selected = selector_.Matches(labels),
            .group = group == labels.end() ? "" : group->second};
  }

  const Labels& LabelsOf(int64_t label_set) {
    const auto [entry, added] = label_sets_.try_emplace(label_set);
    if (added) {
      absl::StatusOr<Labels> stored = GetLabelSet(db_, label_set);
      lookups_.Update(stored.status());
      entry->second = std::move(stored).value_or(Labels());
    }
    return entry->second;
  }

  const std::string& GroupOfKey(int64_t id) {
    const auto [entry, added] = key_groups_.try_emplace(id);
    if (added) {
      const auto key =
          QueryMessage<v1::LedgerKey>(db_, "SELECT body FROM ledger_keys WHERE id = ?", {id});
      lookups_.Update(key.status());
      if (key.ok() && *key) entry->second = ledger::GroupOf(**key, plan_.group_by);
    }
    return entry->second;
  }

  sql::Connection& db_;
  const ledger::UsagePlan& plan_;
  const Selector& selector_;
  const LabelHistories& relabelled_;
  const bool by_key_ = plan_.group_by != GroupBy::kNone && plan_.group_by != GroupBy::kHost &&
                       plan_.group_by != GroupBy::kLabel;
  const std::vector<Booking> bookings_ = ByWholeDays(plan_);
  ledger::AnswerBuilder builder_;
  std::unordered_map<int64_t, Labels> label_sets_;
  std::unordered_map<int64_t, const Host*> hosts_;
  absl::node_hash_map<int64_t, Verdict> verdicts_;
  int64_t last_pair_ = -1;
  const Verdict* last_verdict_ = nullptr;
  std::unordered_map<int64_t, std::string> key_groups_;
  absl::Status lookups_;
};

std::string GapNote(GapCause cause, const std::set<std::string>& hosts) {
  std::vector<std::string> named(hosts.begin(), hosts.end());
  if (named.size() > kHostsNamedInANote) {
    named.resize(kHostsNamedInANote);
    named.push_back(fmt::format("and {} more", hosts.size() - kHostsNamedInANote));
  }
  return fmt::format("Figures may be missing: {}{}.", Describe(cause),
                     named.empty() ? "" : " (" + Join(named) + ")");
}

absl::Status AddGaps(sql::Connection& db, const std::map<int64_t, const Host*>& covered,
                     int64_t from, int64_t to, v1::UsageAnswer& answer) {
  ASSIGN_OR_RETURN(const std::vector<Gap> gaps, GapsWithin(db, from, to));
  std::map<GapCause, std::set<std::string>> by_cause;
  std::set<int64_t> hosts;
  for (const Gap& gap : gaps) {
    if (gap.host == kAnyHost) by_cause.try_emplace(gap.cause);
    if (const auto host = covered.find(gap.host); host != covered.end()) {
      by_cause[gap.cause].insert(host->second->name);
      hosts.insert(gap.host);
    }
  }
  answer.set_gap_hosts(static_cast<int64_t>(hosts.size()));
  for (const auto& [cause, names] : by_cause) answer.add_notes(GapNote(cause, names));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::UsageAnswer> QueryUsage(sql::Connection& db, const v1::UsageQuery& query,
                                           absl::Time now, absl::Duration forget_hosts_after) {
  ledger::Retention retention;
  ASSIGN_OR_RETURN(retention.minutes_since, Horizon(db, Grain::kMinute));
  ASSIGN_OR_RETURN(retention.hours_since, Horizon(db, Grain::kHour));
  ASSIGN_OR_RETURN(ledger::UsagePlan plan, ledger::PlanUsage(query, now, retention));
  // Expired rows may linger, as in a partition that has not expired whole.
  ASSIGN_OR_RETURN(const int64_t days_since, Horizon(db, Grain::kDay));
  for (ledger::Read& read : plan.reads) read.from = std::max(read.from, days_since);
  std::erase_if(plan.reads, [](const ledger::Read& read) { return read.from >= read.to; });
  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(query.hosts()));
  const int64_t from = plan.edges.front();
  const int64_t to = plan.edges.back();
  const absl::Time start = absl::FromUnixSeconds(from);
  ASSIGN_OR_RETURN(std::vector<Host> hosts,
                   HostsSeenSince(db, std::min(start, now - forget_hosts_after)));
  std::erase_if(hosts, [&](const Host& host) {
    return host.last_seen < start && !host.IsPresent(now, forget_hosts_after);
  });

  ASSIGN_OR_RETURN(const LabelHistories relabelled, RelabelledSince(db, from));
  Scan scan(db, plan, selector, hosts, relabelled);
  std::map<int64_t, const Host*> covered;
  for (const Host& host : hosts) {
    if (absl::ToUnixSeconds(host.enroll_time) < to && scan.Covers(host)) {
      covered[host.number] = &host;
    }
  }
  ASSIGN_OR_RETURN(v1::UsageAnswer answer, scan.Run());
  answer.set_hosts(static_cast<int64_t>(covered.size()));
  const absl::Time end = absl::FromUnixSeconds(to);
  answer.set_late_hosts(std::ranges::count_if(covered, [&](const auto& entry) {
    const Host& host = *entry.second;
    return host.IsPresent(now, forget_hosts_after) &&
           host.reported_through <
               (host.IsConnected(now) ? std::min(end, now - kReportingLag) : end);
  }));
  RETURN_IF_ERROR(AddGaps(db, covered, from, to, answer));
  if (from < days_since) {
    answer.add_notes(fmt::format("The ledger keeps nothing from before {}.",
                                 ledger::FormatInstant(absl::FromUnixSeconds(days_since))));
  }
  return answer;
}

}  // namespace secateur::server
