#include "server/ledger/scan.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "server/ledger/gaps.h"

namespace secateur::server {
namespace {

using ledger::GroupBy;
using ledger::Grouping;

// In place of a label set.
constexpr int64_t kPresentLabels = 0;

constexpr int64_t kEndOfTime = INT64_MAX;

// Looking a host's pages up costs about as much as passing over those of this many.
constexpr size_t kLookUpCost = 12;

// There is a throwaway host for every CI job, so those with the same labels count as one.
std::string HostGroup(const Host* host, Labels labels) {
  if (host == nullptr) return "";
  if (!host->ephemeral) return host->name;
  labels.erase(std::string(kNameLabel));
  return labels.empty() ? "(jobs)" : "(jobs: " + FormatLabels(labels) + ")";
}

// Those that the host may have figures under. If it has had but one, that has no start.
absl::InlinedVector<LabelPeriod, 2> PeriodsOf(const Host& host, const LabelHistories& relabelled) {
  const auto history = relabelled.find(host.number);
  if (history == relabelled.end()) return {{.label_set = host.label_set}};
  return {history->second.begin(), history->second.end()};
}

// A minute's row may have the labels of its last second.
int64_t FirstDayOf(const LabelPeriod& period) {
  return ledger::RowStart(std::max<int64_t>(period.since - 59, 0), ledger::Grain::kDay);
}

}  // namespace

Scan::Scan(sql::Connection& db, const ledger::UsagePlan& plan, const Selector& selector,
           const std::vector<Host>& hosts, const LabelHistories& relabelled)
    : db_(db), plan_(plan), selector_(selector), relabelled_(relabelled) {
  hosts_.reserve(hosts.size());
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
                        const Cell& cell) {
    Post(booking, start, GroupOf(verdict, cell.key, 0), cell.sums);
  };
  // Only a host's own pages tell which callers went together.
  ASSIGN_OR_RETURN(const bool from_label_sets, Read(by_host || caller_scopes.size() > 1, book));
  if (from_label_sets && !caller_scopes.empty()) RETURN_IF_ERROR(MoveToCallers(caller_scopes[0]));
  RETURN_IF_ERROR(lookups_);
  RETURN_IF_ERROR(keys_.status());
  return std::move(builder_).Finish();
}

absl::StatusOr<std::vector<v1::LedgerRow>> Scan::SumByKey() {
  by_key_ = true;
  std::map<int64_t, v1::Counts> by_id;
  const auto book = [&](const Booking&, int64_t, const Verdict&, const Cell& cell) {
    cell.sums.AddTo(by_id[cell.key]);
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

absl::StatusOr<bool> Scan::Read(bool hosts_only, Book book) {
  if (hosts_only || selector_.Mentions(kNameLabel)) {
    RETURN_IF_ERROR(ReadHosts(book));
    return false;
  }
  const Strays strays = plan_.labels_now ? FollowMajorities() : Strays();
  RETURN_IF_ERROR(ReadLabelSets(book));
  RETURN_IF_ERROR(MoveHosts(strays, book));
  return true;
}

absl::Status Scan::ReadHosts(Book book) {
  std::vector<int64_t> numbers;
  numbers.reserve(hosts_.size());
  for (const auto& [number, host] : hosts_) numbers.push_back(number);
  std::ranges::sort(numbers);
  std::erase_if(numbers, [&](int64_t number) {
    return std::ranges::none_of(
        PeriodsOf(*hosts_.at(number), relabelled_),
        [&](const LabelPeriod& period) { return JudgeCell(number, period.label_set).selected; });
  });
  if (numbers.empty()) return absl::OkStatus();
  // Each host's last label set and its verdict, in the order in which pages come.
  std::vector<std::pair<int64_t, const Verdict*>> last(numbers.back() - numbers.front() + 1);
  return VisitHosts(numbers, 0, kEndOfTime,
                    [&](const Booking& booking, int64_t start, int64_t number, const Cell& cell) {
                      auto& [label_set, verdict] = last[number - numbers.front()];
                      if (verdict == nullptr || label_set != cell.label_set) {
                        label_set = cell.label_set;
                        verdict = &JudgeCell(number, label_set);
                      }
                      if (verdict->selected) book(booking, start, *verdict, cell);
                    });
}

absl::Status Scan::ReadLabelSets(Book book) {
  const auto wanted = [&](int64_t label_set) { return JudgeSet(label_set).selected; };
  for (const Booking& booking : bookings_) {
    const auto visit = [&](int64_t start, int64_t label_set, const Cell& cell) {
      book(booking, start, JudgeSet(label_set), cell);
    };
    RETURN_IF_ERROR(VisitCells(db_, Scope::kLabelSet, booking.read, by_key_, wanted, visit));
  }
  return absl::OkStatus();
}

// By today's labels, a label set's pages go where most of its hosts have gone, whether that is
// nowhere or a renamed team. A host counts for as long as its own pages would have to be read.
Scan::Strays Scan::FollowMajorities() {
  // By the label set that they had, and the one that they have.
  std::map<int64_t, std::map<int64_t, int64_t>> seconds;
  for (const auto& [number, host] : hosts_) {
    for (const LabelPeriod& period : PeriodsOf(*host, relabelled_)) {
      seconds[period.label_set][host->label_set] +=
          plan_.edges.back() - std::clamp(period.since, plan_.edges.front(), plan_.edges.back());
    }
  }
  for (const auto& [then, by_now] : seconds) {
    const auto most = std::ranges::max_element(by_now, {}, [](auto& e) { return e.second; });
    majorities_[then] = &Judge(kAnyHost, most->first);
  }
  Strays strays;
  for (const auto& [number, host] : hosts_) {
    for (const LabelPeriod& period : PeriodsOf(*host, relabelled_)) {
      if (JudgeSet(period.label_set) == Judge(kAnyHost, host->label_set)) continue;
      strays[std::max(FirstDayOf(period),
                      ledger::RowStart(plan_.edges.front(), ledger::Grain::kDay))]
          .push_back(number);
      break;
    }
  }
  return strays;
}

// Takes these hosts' figures from where their label sets' pages put them to where they belong.
absl::Status Scan::MoveHosts(const Strays& strays, Book book) {
  std::vector<int64_t> numbers;
  absl::flat_hash_map<int64_t, const Verdict*> verdicts;
  const auto move = [&](const Booking& booking, int64_t start, int64_t number, const Cell& cell) {
    const Verdict& from = JudgeSet(cell.label_set);
    const Verdict& to = *verdicts.at(number);
    if (&from == &to) return;
    if (to.selected) book(booking, start, to, cell);
    if (!from.selected) return;
    opposite_cell_.key = cell.key;
    opposite_cell_.sums.SetToOpposite(cell.sums);
    book(booking, start, from, opposite_cell_);
  };
  for (auto next = strays.begin(); next != strays.end();) {
    const auto& [day, more] = *next++;
    for (const int64_t number : more) {
      verdicts[number] = &Judge(kAnyHost, hosts_.at(number)->label_set);
      numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    RETURN_IF_ERROR(
        VisitHosts(numbers, day, next == strays.end() ? kEndOfTime : next->first, move));
  }
  return absl::OkStatus();
}

absl::Status Scan::VisitHosts(
    const std::vector<int64_t>& numbers, int64_t from, int64_t to,
    absl::FunctionRef<void(const Booking&, int64_t start, int64_t number, const Cell&)> visit) {
  std::vector<bool> members(numbers.back() + 1);
  for (const int64_t number : numbers) members[number] = true;
  const auto wanted = [&](int64_t number) { return number <= numbers.back() && members[number]; };
  for (const Booking& booking : bookings_) {
    const ledger::Read read{booking.read.grain, std::max(booking.read.from, from),
                            std::min(booking.read.to, to)};
    if (read.from >= read.to) continue;
    const auto each = [&](int64_t start, int64_t number, const Cell& cell) {
      visit(booking, start, number, cell);
    };
    RETURN_IF_ERROR(numbers.size() * kLookUpCost <= hosts_.size()
                        ? VisitCellsOfHosts(db_, numbers, read, by_key_, each)
                        : VisitCells(db_, Scope::kHost, read, by_key_, wanted, each));
  }
  return absl::OkStatus();
}

// The label sets' pages know no callers, so all that they gave stands under no caller. What is left
// there after this is the traffic that had none.
absl::Status Scan::MoveToCallers(Scope scope) {
  const auto of_key = [](const Grouping& grouping) {
    return !grouping.IsOfHosts() && grouping.by != GroupBy::kCaller;
  };
  const bool by_key = std::ranges::any_of(plan_.groupings, of_key);
  for (const Booking& booking : bookings_) {
    const auto visit = [&](int64_t start, int64_t caller, const Cell& cell) {
      const Verdict& verdict = JudgeSet(cell.label_set);
      if (!verdict.selected) return;
      const int64_t key = by_key ? cell.key : 0;
      Post(booking, start, GroupOf(verdict, key, caller), cell.sums);
      opposite_cell_.sums.SetToOpposite(cell.sums);
      Post(booking, start, GroupOf(verdict, key, 0), opposite_cell_.sums);
    };
    RETURN_IF_ERROR(
        VisitCells(db_, scope, booking.read, by_key, [](int64_t) { return true; }, visit));
  }
  return absl::OkStatus();
}

// `caller` is the id of a key that gives the caller in place of `key`, or 0.
Scan::GroupId Scan::GroupOf(const Verdict& verdict, int64_t key, int64_t caller) {
  if (!by_key_ || (key == 0 && caller == 0)) {
    if (!verdict.group) verdict.group = builder_.GroupFor(verdict.values);
    return *verdict.group;
  }
  const auto [entry, added] = verdict.groups.try_emplace(caller << 32 | key);
  if (!added) return entry->second;
  std::vector<std::string> values = verdict.values;
  const v1::LedgerKey* source = nullptr;
  int64_t source_id = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Grouping& grouping = plan_.groupings[i];
    if (grouping.IsOfHosts()) continue;
    const int64_t id = grouping.by == GroupBy::kCaller && caller != 0 ? caller : key;
    if (source == nullptr || id != source_id) source = &keys_.Get(source_id = id);
    values[i] = ledger::ValueOf(*source, grouping);
  }
  return entry->second = builder_.GroupFor(std::move(values));
}

void Scan::Post(const Booking& booking, int64_t start, GroupId group, const ledger::Sums& sums) {
  builder_.Add(booking.add_at.value_or(start), group, sums);
  if (!booking.subtract_at) return;
  opposite_sums_.SetToOpposite(sums);
  builder_.Add(*booking.subtract_at, group, opposite_sums_);
}

const Scan::Verdict& Scan::JudgeCell(int64_t number, int64_t label_set) {
  return Judge(number, plan_.labels_now ? kPresentLabels : label_set);
}

const Scan::Verdict& Scan::JudgeSet(int64_t label_set) {
  const auto majority = majorities_.find(label_set);
  return majority == majorities_.end() ? Judge(kAnyHost, label_set) : *majority->second;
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
