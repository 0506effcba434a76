#include "server/ledger/scan.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "server/ledger/gaps.h"

namespace secateur::server {
namespace {

using ledger::GroupBy;
using ledger::Grouping;

// In place of a label set.
constexpr int64_t kPresentLabels = 0;

// Looking a host's pages up costs about as much as passing over those of this many.
constexpr size_t kLookUpCost = 12;

// There is a throwaway host for every CI job, so those with the same labels count as one.
std::string HostGroup(const Host* host, Labels labels) {
  if (host == nullptr) return "";
  if (!host->ephemeral) return host->name;
  labels.erase(std::string(kNameLabel));
  return labels.empty() ? "(jobs)" : "(jobs: " + FormatLabels(labels) + ")";
}

}  // namespace

Scan::Scan(sql::Connection& db, const ledger::UsagePlan& plan, const Selector& selector,
           const std::vector<Host>& hosts, const LabelHistories& relabelled)
    : db_(db), plan_(plan), selector_(selector), relabelled_(relabelled) {
  for (const Host& host : hosts) hosts_[host.number] = &host;
}

bool Scan::Covers(const Host& host) {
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

absl::StatusOr<v1::UsageAnswer> Scan::Answer(const std::map<std::string, Scope>& callers) {
  std::vector<Scope> caller_scopes;
  bool by_host = false;
  for (const Grouping& grouping : plan_.groupings) {
    by_key_ |= !grouping.IsOfHosts();
    by_host |= grouping.by == GroupBy::kHost ||
               (grouping.by == GroupBy::kLabel && grouping.name == kNameLabel);
    if (grouping.by == GroupBy::kCaller) caller_scopes.push_back(callers.at(grouping.name));
  }
  const auto book = [&](const Booking& booking, int64_t start, const Verdict& verdict,
                        const v1::LedgerCell& cell) {
    Move(booking, start, GroupOf(verdict, cell.key(), 0), cell.counts(), false);
  };
  // Only a host's own pages tell which callers went together.
  ASSIGN_OR_RETURN(const std::optional<LabelSets> from_hosts,
                   Read(by_host || caller_scopes.size() > 1, book));
  if (from_hosts && !caller_scopes.empty()) {
    RETURN_IF_ERROR(MoveToCallers(caller_scopes[0], *from_hosts));
  }
  RETURN_IF_ERROR(lookups_);
  RETURN_IF_ERROR(keys_.status());
  return std::move(builder_).Finish();
}

absl::StatusOr<std::vector<v1::LedgerRow>> Scan::SumByKey() {
  by_key_ = true;
  std::map<int64_t, v1::Counts> by_id;
  const auto book = [&](const Booking&, int64_t, const Verdict&, const v1::LedgerCell& cell) {
    ledger::Add(cell.counts(), by_id[cell.key()]);
  };
  RETURN_IF_ERROR(Read(false, book).status());
  std::map<std::string, v1::LedgerRow> by_key;
  for (const auto& [id, counts] : by_id) {
    v1::LedgerKey key = keys_.Get(id);
    key.clear_callers();
    key.clear_correction();
    v1::LedgerRow& row = by_key[key.SerializeAsString()];
    *row.mutable_key() = std::move(key);
    ledger::Add(counts, *row.mutable_counts());
  }
  RETURN_IF_ERROR(lookups_);
  RETURN_IF_ERROR(keys_.status());
  std::vector<v1::LedgerRow> rows;
  for (auto& [body, row] : by_key) {
    row.mutable_counts()->clear_correction_micros();
    if (row.counts().ByteSizeLong() > 0) rows.push_back(std::move(row));
  }
  return rows;
}

absl::StatusOr<std::optional<Scan::LabelSets>> Scan::Read(bool hosts_only, Book book) {
  if (hosts_only || selector_.Mentions(kNameLabel)) {
    RETURN_IF_ERROR(ReadHosts([](int64_t) { return true; }, book));
    return std::nullopt;
  }
  LabelSets outdated = plan_.labels_now ? OutdatedSets() : LabelSets();
  RETURN_IF_ERROR(ReadLabelSets(outdated, book));
  RETURN_IF_ERROR(ReadHosts([&](int64_t label_set) { return outdated.contains(label_set); }, book));
  return outdated;
}

// Those that a host has left for labels that this query treats otherwise.
Scan::LabelSets Scan::OutdatedSets() {
  LabelSets outdated;
  for (const auto& [number, periods] : relabelled_) {
    const Verdict& now = Judge(kAnyHost, periods.back().label_set);
    for (const LabelPeriod& period : periods) {
      if (Judge(kAnyHost, period.label_set) != now) outdated.insert(period.label_set);
    }
  }
  return outdated;
}

absl::Status Scan::ReadLabelSets(const LabelSets& left_out, Book book) {
  const auto wanted = [&](int64_t label_set) {
    return !left_out.contains(label_set) && Judge(kAnyHost, label_set).selected;
  };
  for (const Booking& booking : bookings_) {
    const auto visit = [&](int64_t start, int64_t label_set, const v1::LedgerCell& cell) {
      book(booking, start, Judge(kAnyHost, label_set), cell);
    };
    RETURN_IF_ERROR(VisitCells(db_, Scope::kLabelSet, booking.read, by_key_, wanted, visit));
  }
  return absl::OkStatus();
}

// Reads, from the hosts' own pages, the cells of the label sets that `takes` accepts.
absl::Status Scan::ReadHosts(absl::FunctionRef<bool(int64_t label_set)> takes, Book book) {
  std::vector<int64_t> numbers;
  for (const auto& entry : hosts_) {
    const Host& host = *entry.second;
    const auto counts = [&](const LabelPeriod& period) {
      return takes(period.label_set) && JudgeCell(host.number, period.label_set).selected;
    };
    const auto history = relabelled_.find(host.number);
    if (history == relabelled_.end() ? counts({.label_set = host.label_set})
                                     : std::ranges::any_of(history->second, counts)) {
      numbers.push_back(host.number);
    }
  }
  if (numbers.empty()) return absl::OkStatus();
  std::ranges::sort(numbers);
  std::vector<bool> members(numbers.back() + 1);
  for (const int64_t number : numbers) members[number] = true;
  const auto wanted = [&](int64_t number) { return number <= numbers.back() && members[number]; };
  for (const Booking& booking : bookings_) {
    const auto visit = [&](int64_t start, int64_t number, const v1::LedgerCell& cell) {
      if (!takes(cell.label_set())) return;
      const Verdict& verdict = JudgeCell(number, cell.label_set());
      if (verdict.selected) book(booking, start, verdict, cell);
    };
    RETURN_IF_ERROR(numbers.size() * kLookUpCost <= hosts_.size()
                        ? VisitCellsOfHosts(db_, numbers, booking.read, by_key_, visit)
                        : VisitCells(db_, Scope::kHost, booking.read, by_key_, wanted, visit));
  }
  return absl::OkStatus();
}

// The label sets' pages know no callers, so all that they gave stands under no caller. What is left
// there after this is the traffic that had none.
absl::Status Scan::MoveToCallers(Scope scope, const LabelSets& left_out) {
  const auto of_key = [](const Grouping& grouping) {
    return !grouping.IsOfHosts() && grouping.by != GroupBy::kCaller;
  };
  const bool by_key = std::ranges::any_of(plan_.groupings, of_key);
  for (const Booking& booking : bookings_) {
    const auto visit = [&](int64_t start, int64_t caller, const v1::LedgerCell& cell) {
      const Verdict& verdict = Judge(kAnyHost, cell.label_set());
      if (!verdict.selected || left_out.contains(cell.label_set())) return;
      Move(booking, start, GroupOf(verdict, cell.key(), caller), cell.counts(), false);
      Move(booking, start, GroupOf(verdict, cell.key(), 0), cell.counts(), true);
    };
    RETURN_IF_ERROR(
        VisitCells(db_, scope, booking.read, by_key, [](int64_t) { return true; }, visit));
  }
  return absl::OkStatus();
}

// `caller` is the id of a key that gives the caller in place of `key`, or 0.
Scan::GroupId Scan::GroupOf(const Verdict& verdict, int64_t key, int64_t caller) {
  const auto [entry, added] = groups_.try_emplace({&verdict, by_key_ ? key : 0, caller});
  if (!added) return entry->second;
  std::vector<std::string> values = verdict.values;
  for (size_t i = 0; i < values.size(); ++i) {
    const Grouping& grouping = plan_.groupings[i];
    if (grouping.IsOfHosts()) continue;
    const bool apart = grouping.by == GroupBy::kCaller && caller != 0;
    values[i] = ledger::ValueOf(keys_.Get(apart ? caller : key), grouping);
  }
  return entry->second = builder_.GroupFor(std::move(values));
}

// Books `counts` into the group, or `out` of it.
void Scan::Move(const Booking& booking, int64_t start, GroupId group, const v1::Counts& counts,
                bool out) {
  const auto post = [&](int64_t time, bool subtract) {
    subtract ? builder_.Subtract(time, group, counts) : builder_.Add(time, group, counts);
  };
  post(booking.add_at.value_or(start), out);
  if (booking.subtract_at) post(*booking.subtract_at, !out);
}

const Scan::Verdict& Scan::JudgeCell(int64_t number, int64_t label_set) {
  return Judge(number, plan_.labels_now ? kPresentLabels : label_set);
}

const Scan::Verdict& Scan::Judge(int64_t number, int64_t label_set) {
  const int64_t pair = number << 32 | label_set;
  if (pair != last_pair_) {
    const auto [entry, added] = verdicts_.try_emplace(pair);
    if (added) entry->second = JudgeAfresh(number, label_set);
    last_pair_ = pair;
    last_verdict_ = &entry->second;
  }
  return *last_verdict_;
}

Scan::Verdict Scan::JudgeAfresh(int64_t number, int64_t label_set) {
  const auto found = hosts_.find(number);
  const Host* host = found == hosts_.end() ? nullptr : found->second;
  const bool as_now =
      host != nullptr && (label_set == kPresentLabels || label_set == host->label_set);
  Labels then;
  if (!as_now) {
    then = LabelsOf(label_set);
    if (host != nullptr) then[std::string(kNameLabel)] = host->name;
  }
  const Labels& labels = as_now ? host->labels : then;
  Verdict verdict{.selected = selector_.Matches(labels)};
  for (const Grouping& grouping : plan_.groupings) {
    std::string& value = verdict.values.emplace_back();
    if (grouping.by == GroupBy::kHost) value = HostGroup(host, labels);
    if (grouping.by != GroupBy::kLabel) continue;
    if (const auto label = labels.find(grouping.name); label != labels.end()) value = label->second;
  }
  return verdict;
}

const Labels& Scan::LabelsOf(int64_t label_set) {
  const auto [entry, added] = label_sets_.try_emplace(label_set);
  if (added) {
    absl::StatusOr<Labels> stored = GetLabelSet(db_, label_set);
    lookups_.Update(stored.status());
    entry->second = std::move(stored).value_or(Labels());
  }
  return entry->second;
}

}  // namespace secateur::server
