#include "server/ledger/usage.h"

#include <algorithm>
#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "server/ledger/gaps.h"
#include "server/ledger/retention.h"
#include "server/ledger/scan.h"

namespace secateur::server {
namespace {

using ledger::Grain;

// A connected host says twice a minute that it has nothing more.
constexpr absl::Duration kReportingLag = absl::Minutes(1);
constexpr size_t kHostsNamedInANote = 3;

// The hosts that may have figures from some time on. Loading them is much of a query's work.
struct Roster {
  std::vector<Host> hosts;
  LabelHistories relabelled;
};

// By that time, for the queries of one transaction.
using Rosters = std::map<int64_t, Roster>;

// By Host::number.
using Covered = absl::flat_hash_map<int64_t, const Host*>;

// What a Scan needs.
struct Question {
  ledger::UsagePlan plan;
  Selector selector;
  const Roster* roster = nullptr;
};

absl::StatusOr<Question> Prepare(sql::Connection& db, const v1::UsageQuery& query, absl::Time now,
                                 absl::Duration forget_hosts_after, Rosters& rosters) {
  ASSIGN_OR_RETURN(const ledger::Retention retention, GetRetention(db));
  Question question;
  ledger::UsagePlan& plan = question.plan;
  ASSIGN_OR_RETURN(plan, ledger::PlanUsage(query, now, retention));
  // Expired rows may linger, as in a partition that has not expired whole.
  ASSIGN_OR_RETURN(const int64_t days_since, Horizon(db, Grain::kDay));
  for (ledger::Read& read : plan.reads) read.from = std::max(read.from, days_since);
  std::erase_if(plan.reads, [](const ledger::Read& read) { return read.from >= read.to; });
  if (plan.edges.front() < days_since) {
    plan.notes.push_back(fmt::format("Figures from before {} have been deleted.",
                                     ledger::FormatInstant(absl::FromUnixSeconds(days_since))));
  }
  ASSIGN_OR_RETURN(question.selector, Selector::Parse(query.hosts()));
  const auto [entry, is_new] = rosters.try_emplace(plan.edges.front());
  Roster& roster = entry->second;
  question.roster = &roster;
  if (!is_new) return question;
  const absl::Time start = absl::FromUnixSeconds(plan.edges.front());
  ASSIGN_OR_RETURN(roster.hosts, HostsSeenSince(db, std::min(start, now - forget_hosts_after)));
  std::erase_if(roster.hosts, [&](const Host& host) {
    return host.last_seen < start && !host.IsPresent(now, forget_hosts_after);
  });
  ASSIGN_OR_RETURN(roster.relabelled, RelabelledSince(db, plan.edges.front()));
  return question;
}

// A label that hosts once had is known too.
absl::Status ExpectLabel(sql::Connection& db, const ledger::Grouping& grouping,
                         const std::vector<Host>& hosts) {
  const auto has_it = [&](const Host& host) { return host.labels.contains(grouping.name); };
  if (std::ranges::any_of(hosts, has_it)) return absl::OkStatus();
  std::vector<int64_t> label_sets;
  RETURN_IF_ERROR(db.Query("SELECT id FROM label_sets", {},
                           [&](const sql::Row& row) { label_sets.push_back(row.Int(0)); }));
  std::set<std::string> keys = {std::string(kNameLabel)};
  for (const int64_t label_set : label_sets) {
    ASSIGN_OR_RETURN(const Labels labels, GetLabelSet(db, label_set));
    for (const auto& [key, value] : labels) keys.insert(key);
  }
  return ledger::ExpectKnown(grouping, std::vector(keys.begin(), keys.end()));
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

absl::Status AddGaps(sql::Connection& db, const Covered& covered, int64_t from, int64_t to,
                     v1::UsageAnswer& answer) {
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

void AddLabelKeys(const Covered& covered, v1::UsageAnswer& answer) {
  absl::flat_hash_set<int64_t> label_sets;
  std::set<std::string> keys;
  for (const auto& [number, host] : covered) {
    if (!label_sets.insert(host->label_set).second) continue;
    for (const auto& [key, value] : host->labels) keys.insert(key);
  }
  keys.erase(std::string(kNameLabel));
  answer.mutable_label_keys()->Assign(keys.begin(), keys.end());
}

absl::StatusOr<v1::UsageAnswer> Answer(sql::Connection& db, const v1::UsageQuery& query,
                                       absl::Time now, absl::Duration forget_hosts_after,
                                       Rosters& rosters) {
  ASSIGN_OR_RETURN(const Question question, Prepare(db, query, now, forget_hosts_after, rosters));
  const auto& [plan, selector, roster] = question;
  const auto& [hosts, relabelled] = *roster;
  ASSIGN_OR_RETURN(const auto callers, CallerScopes(db));
  std::vector<std::string> caller_names;
  caller_names.reserve(callers.size());
  for (const auto& [name, scope] : callers) caller_names.push_back(name);
  for (const ledger::Grouping& grouping : plan.groupings) {
    if (grouping.by == ledger::GroupBy::kLabel) RETURN_IF_ERROR(ExpectLabel(db, grouping, hosts));
    if (grouping.by == ledger::GroupBy::kCaller) {
      RETURN_IF_ERROR(ledger::ExpectKnown(grouping, caller_names));
    }
  }

  const int64_t from = plan.edges.front();
  const int64_t to = plan.edges.back();
  Scan scan(db, plan, selector, hosts, relabelled);
  Covered covered;
  for (const Host& host : hosts) {
    if (absl::ToUnixSeconds(host.enroll_time) < to && scan.Covers(host)) {
      covered[host.number] = &host;
    }
  }
  ASSIGN_OR_RETURN(v1::UsageAnswer answer, scan.Answer(callers));
  answer.mutable_caller_names()->Assign(caller_names.begin(), caller_names.end());
  answer.set_hosts(static_cast<int64_t>(covered.size()));
  const absl::Time end = absl::FromUnixSeconds(to);
  answer.set_late_hosts(std::ranges::count_if(covered, [&](const auto& entry) {
    const Host& host = *entry.second;
    return host.IsPresent(now, forget_hosts_after) &&
           host.reported_through <
               (host.IsConnected(now) ? std::min(end, now - kReportingLag) : end);
  }));
  AddLabelKeys(covered, answer);
  RETURN_IF_ERROR(AddGaps(db, covered, from, to, answer));
  return answer;
}

}  // namespace

absl::StatusOr<v1::UsageAnswer> QueryUsage(sql::Connection& db, const v1::UsageQuery& query,
                                           absl::Time now, absl::Duration forget_hosts_after) {
  Rosters rosters;
  return Answer(db, query, now, forget_hosts_after, rosters);
}

absl::StatusOr<std::vector<v1::UsageAnswer>> QueryUsages(sql::Connection& db,
                                                         std::span<const v1::UsageQuery> queries,
                                                         absl::Time now,
                                                         absl::Duration forget_hosts_after) {
  Rosters rosters;
  std::vector<v1::UsageAnswer> answers;
  for (const v1::UsageQuery& query : queries) {
    ASSIGN_OR_RETURN(answers.emplace_back(), Answer(db, query, now, forget_hosts_after, rosters));
  }
  return answers;
}

absl::StatusOr<std::vector<v1::LedgerRow>> SumByKey(sql::Connection& db, v1::UsageQuery query,
                                                    absl::Time now,
                                                    absl::Duration forget_hosts_after) {
  query.set_resolution("total");
  Rosters rosters;
  ASSIGN_OR_RETURN(const Question question, Prepare(db, query, now, forget_hosts_after, rosters));
  const auto& [plan, selector, roster] = question;
  return Scan(db, plan, selector, roster->hosts, roster->relabelled).SumByKey();
}

}  // namespace secateur::server
