#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "common/ledger/answer.h"
#include "server/ledger/keys.h"
#include "server/ledger/whole_days.h"
#include "server/store/hosts.h"

namespace secateur::server {

// Reads the cells of one query. Each figure stands in the ledger for its host, for its label set
// and for each of its callers. The last two are far smaller, so the scan takes them wherever hosts
// need not be told apart. All that it is given must outlive it.
class Scan {
 public:
  Scan(sql::Connection& db, const ledger::UsagePlan& plan, const Selector& selector,
       const std::vector<Host>& hosts, const LabelHistories& relabelled);

  // Whether the selector matches the host now or, by the labels of the time, within the window.
  bool Covers(const Host& host);

  // Call one of these two, once. `callers` has each caller's name that the plan groups by.
  absl::StatusOr<v1::UsageAnswer> Answer(const std::map<std::string, Scope>& callers);
  // A row for each key, without its callers or its correction, over a plan of one bucket.
  absl::StatusOr<std::vector<v1::LedgerRow>> SumByKey();

 private:
  using GroupId = ledger::AnswerBuilder::GroupId;

  // The hosts whose figures do not go with the rest of their label set's, by the first such day.
  using Strays = std::map<int64_t, std::vector<int64_t>>;

  // What the query makes of a host's labels.
  struct Verdict {
    bool selected = false;
    // One for each grouping; empty for those that are not of hosts.
    std::vector<std::string> values;

    // Its group where keys make no difference; otherwise by key and caller. Each once it is known.
    mutable std::optional<GroupId> group;
    mutable absl::flat_hash_map<int64_t, GroupId> groups;

    bool operator==(const Verdict& other) const {
      return selected == other.selected && (!selected || values == other.values);
    }
  };

  // Gets each cell that the selector matches.
  using Book = absl::FunctionRef<void(const Booking&, int64_t start, const Verdict&, const Cell&)>;

  // Returns whether it took the label sets' pages, and not only those of hosts.
  absl::StatusOr<bool> Read(bool hosts_only, Book book);
  absl::Status ReadHosts(Book book);
  absl::Status ReadLabelSets(Book book);
  Strays FollowMajorities();
  absl::Status MoveHosts(const Strays& strays, Book book);
  absl::Status MoveToCallers(Scope scope);
  // `numbers` is sorted, and not empty. It visits the days in [from, to).
  absl::Status VisitHosts(
      const std::vector<int64_t>& numbers, int64_t from, int64_t to,
      absl::FunctionRef<void(const Booking&, int64_t start, int64_t number, const Cell&)> visit);

  GroupId GroupOf(const Verdict& verdict, int64_t key, int64_t caller);
  void Post(const Booking& booking, int64_t start, GroupId group, const ledger::Sums& sums);

  // Of the figures that a host booked under a label set.
  const Verdict& JudgeCell(int64_t number, int64_t label_set);
  // Of a label set's own pages.
  const Verdict& JudgeSet(int64_t label_set);
  const Verdict& Judge(int64_t number, int64_t label_set);
  Verdict JudgeAfresh(int64_t number, int64_t label_set);
  const Labels& LabelsOf(int64_t label_set);

  sql::Connection& db_;
  const ledger::UsagePlan& plan_;
  const Selector& selector_;
  const LabelHistories& relabelled_;
  const std::vector<Booking> bookings_ = ByWholeDays(plan_);
  // Whether totals over keys will not do.
  bool by_key_ = false;
  ledger::AnswerBuilder builder_{plan_};
  Keys keys_{db_};
  std::unordered_map<int64_t, Labels> label_sets_;
  absl::flat_hash_map<int64_t, const Host*> hosts_;
  // By today's labels: the verdict of most hosts that have had each label set.
  absl::flat_hash_map<int64_t, const Verdict*> majorities_;
  // These only keep their memory from one cell to the next.
  Cell opposite_cell_;
  ledger::Sums opposite_sums_;
  absl::node_hash_map<int64_t, Verdict> verdicts_;
  int64_t last_pair_ = -1;
  const Verdict* last_verdict_ = nullptr;
  absl::Status lookups_;
};

}  // namespace secateur::server
