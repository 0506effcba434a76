#include "server/ledger/usage.h"

#include <map>
#include <set>
#include <unordered_map>

#include "common/base/text.h"
#include "common/ledger/answer.h"
#include "common/ledger/times.h"
#include "server/ledger/gaps.h"
#include "server/ledger/pages.h"
#include "server/ledger/retention.h"
#include "server/store/hosts.h"
#include "server/store/messages.h"

namespace secateur::server {
namespace {

using ledger::Grain;
using ledger::GroupBy;

// A connected host says twice a minute that it has nothing more.
constexpr absl::Duration kReportingLag = absl::Minutes(1);
constexpr size_t kHostsNamedInANote = 3;

// Sorts the cells of one query into its groups.
class Scan {
 public:
  Scan(sql::Connection& db, const ledger::UsagePlan& plan, const Selector& selector,
       const std::vector<Host>& hosts)
      : db_(db), plan_(plan), selector_(selector), builder_(plan) {
    for (const Host& host : hosts) hosts_[host.number] = &host;
  }

  // `labels_now` is whether a host's present labels stand in for those of its cells.
  absl::StatusOr<v1::UsageAnswer> Run(Scope scope, bool labels_now) && {
    labels_now_ = labels_now;
    const bool by_key = plan_.group_by != GroupBy::kNone && plan_.group_by != GroupBy::kHost &&
                        plan_.group_by != GroupBy::kLabel;
    const auto wanted = [&](int64_t owner) {
      if (scope == Scope::kLabelSet) return Judge(kAnyHost, owner).selected;
      return !labels_now || Judge(owner, 0).selected;
    };
    const auto visit = [&](int64_t start, int64_t owner, const v1::LedgerCell& cell) {
      const Verdict& verdict =
          Judge(scope == Scope::kHost ? owner : kAnyHost, labels_now ? 0 : cell.label_set());
      if (!verdict.selected) return;
      builder_.Add(start, by_key ? GroupOfKey(cell.key()) : verdict.group, cell.counts());
    };
    for (const ledger::Read& read : plan_.reads) {
      RETURN_IF_ERROR(VisitCells(db_, scope, read, by_key, wanted, visit));
    }
    RETURN_IF_ERROR(lookups_);
    return std::move(builder_).Finish();
  }

 private:
  struct Verdict {
    bool selected = false;
    std::string group;
  };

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
    Labels then;
    const bool as_now = known && (labels_now_ || host->second->label_set == label_set);
    if (!as_now) {
      absl::StatusOr<Labels> stored = GetLabelSet(db_, label_set);
      lookups_.Update(stored.status());
      then = std::move(stored).value_or(Labels());
      if (known) then[std::string(kNameLabel)] = host->second->name;
    }
    const Labels& labels = as_now ? host->second->labels : then;
    const auto group =
        labels.find(plan_.group_by == GroupBy::kHost ? std::string(kNameLabel) : plan_.label);
    return {.selected = selector_.Matches(labels),
            .group = group == labels.end() ? "" : group->second};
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
  ledger::AnswerBuilder builder_;
  bool labels_now_ = false;
  std::unordered_map<int64_t, const Host*> hosts_;
  std::unordered_map<int64_t, Verdict> verdicts_;
  int64_t last_pair_ = -1;
  const Verdict* last_verdict_ = nullptr;
  std::unordered_map<int64_t, std::string> key_groups_;
  absl::Status lookups_;
};

// The hosts that the selector matches now or, if `then` counts, matched at any time in the window.
absl::StatusOr<std::map<int64_t, const Host*>> CoveredHosts(sql::Connection& db,
                                                            const std::vector<Host>& hosts,
                                                            const Selector& selector, bool then,
                                                            int64_t from, int64_t to) {
  std::map<int64_t, const Host*> covered;
  for (const Host& host : hosts) {
    if (absl::ToUnixSeconds(host.enroll_time) >= to) continue;
    if (selector.Matches(host.labels)) {
      covered[host.number] = &host;
      continue;
    }
    if (!then) continue;
    ASSIGN_OR_RETURN(const std::vector<LabelPeriod> periods, LabelHistory(db, host));
    for (size_t i = 0; i + 1 < periods.size(); ++i) {
      if (periods[i].since >= to || periods[i + 1].since < from) continue;
      ASSIGN_OR_RETURN(Labels labels, GetLabelSet(db, periods[i].label_set));
      labels[std::string(kNameLabel)] = host.name;
      if (selector.Matches(labels)) covered[host.number] = &host;
    }
  }
  return covered;
}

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
  ASSIGN_OR_RETURN(const ledger::UsagePlan plan, ledger::PlanUsage(query, now, retention));
  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(query.hosts()));
  const int64_t from = plan.edges.front();
  const int64_t to = plan.edges.back();
  const absl::Time start = absl::FromUnixSeconds(from);
  ASSIGN_OR_RETURN(std::vector<Host> hosts,
                   HostsSeenSince(db, std::min(start, now - forget_hosts_after)));
  std::erase_if(hosts, [&](const Host& host) {
    return host.last_seen < start && !host.IsPresent(now, forget_hosts_after);
  });

  // The roll-up by label set is far smaller, and serves unless the answer has to tell hosts apart.
  ASSIGN_OR_RETURN(const bool relabelled, AnyRelabelledSince(db, from));
  const bool labels_matter = !Trim(query.hosts()).empty() || plan.group_by == GroupBy::kLabel;
  const bool labels_now = plan.labels_now && labels_matter && relabelled;
  const bool by_host = labels_now || plan.group_by == GroupBy::kHost || plan.label == kNameLabel ||
                       selector.Mentions(kNameLabel);
  ASSIGN_OR_RETURN(v1::UsageAnswer answer, Scan(db, plan, selector, hosts)
                                               .Run(by_host ? Scope::kHost : Scope::kLabelSet,
                                                    labels_now || (by_host && !relabelled)));

  ASSIGN_OR_RETURN(const auto covered,
                   CoveredHosts(db, hosts, selector, relabelled && !plan.labels_now, from, to));
  answer.set_hosts(static_cast<int64_t>(covered.size()));
  const absl::Time end = absl::FromUnixSeconds(to);
  answer.set_late_hosts(std::ranges::count_if(covered, [&](const auto& entry) {
    const Host& host = *entry.second;
    return host.IsPresent(now, forget_hosts_after) &&
           host.reported_through <
               (host.IsConnected(now) ? std::min(end, now - kReportingLag) : end);
  }));
  RETURN_IF_ERROR(AddGaps(db, covered, from, to, answer));
  ASSIGN_OR_RETURN(const int64_t days_since, Horizon(db, Grain::kDay));
  if (from < days_since) {
    answer.add_notes(fmt::format("The ledger keeps nothing from before {}.",
                                 ledger::FormatInstant(absl::FromUnixSeconds(days_since))));
  }
  return answer;
}

}  // namespace secateur::server
