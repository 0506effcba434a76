#include "server/ledger/tool_sums.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/ledger/plan.h"
#include "common/protos/schema.h"
#include "server/ledger/closed_days.h"

namespace secateur::server {
namespace {

using VisitPage = absl::FunctionRef<absl::Status(int64_t host, std::string_view report)>;

constexpr int64_t kDay = static_cast<int64_t>(ledger::Grain::kDay);
// The closed days in each of a host's sums.
constexpr int64_t kSummedDays[] = {6, 7, 29, 30, 89, 90};
constexpr int64_t kMostSummedDays = std::ranges::max(kSummedDays);

constexpr size_t kHostsSummedAtOnce = 50;
constexpr size_t kHostsReadAtOnce = 1000;
// Passing over the rows of this many other hosts costs about as much as another query.
constexpr int64_t kWidestGap = 3;

// Runs `select`, which gives a host first and takes `key`, a first host and a last, for the rows of
// `hosts`. Neighbours share a query.
absl::Status VisitHosts(sql::Connection& db, std::string_view select, int64_t key,
                        std::span<const int64_t> hosts,
                        absl::FunctionRef<absl::Status(size_t place, const sql::Row&)> visit) {
  absl::Status outcome;
  for (size_t from = 0; from < hosts.size(); from += kHostsReadAtOnce) {
    const std::span some = hosts.subspan(from, std::min(kHostsReadAtOnce, hosts.size() - from));
    std::vector<std::pair<int64_t, int64_t>> ranges;
    for (const int64_t host : some) {
      if (ranges.empty() || host - ranges.back().second > kWidestGap + 1) {
        ranges.emplace_back(host, host);
      }
      ranges.back().second = host;
    }
    if (ranges.size() > 1) {
      for (const auto& [first, last] : ranges) db.Expect(select, {key, first, last});
    }
    for (const auto& [first, last] : ranges) {
      RETURN_IF_ERROR(db.Query(select, {key, first, last}, [&](const sql::Row& row) {
        const auto host = std::ranges::lower_bound(some, row.Int(0));
        if (*host == row.Int(0)) outcome.Update(visit(from + (host - some.begin()), row));
      }));
    }
  }
  return outcome;
}

// Visits the stored rows of the days in [from, until), each for the hosts that `hosts_on` gives.
absl::Status VisitDays(sql::Connection& db, int64_t from, int64_t until,
                       absl::FunctionRef<std::vector<int64_t>(int64_t day)> hosts_on,
                       VisitPage visit) {
  for (int64_t day = from; day < until; day += kDay) {
    std::vector<int64_t> hosts = hosts_on(day);
    if (hosts.empty()) continue;
    ASSIGN_OR_RETURN(
        const std::optional<int64_t> next,
        db.QueryInt("SELECT day FROM tool_evidence WHERE day >= ? ORDER BY day LIMIT 1", {day}));
    if (!next || *next >= until) break;
    if (*next > day) hosts = hosts_on(day = *next);
    RETURN_IF_ERROR(VisitHosts(
        db, "SELECT host, body FROM tool_evidence WHERE day = ? AND host >= ? AND host <= ?", day,
        hosts,
        [&](size_t place, const sql::Row& row) { return visit(hosts[place], row.View(1)); }));
  }
  return absl::OkStatus();
}

// One host's rows, added up over days.
class HostSum {
 public:
  void Add(const v1::ToolRow& row) {
    // A host's tools mostly come in the same order each day.
    if (next_ == sum_.tools_size() || NameOf(sum_.tools(next_)) != NameOf(row)) {
      const auto found = places_.find(NameOf(row));
      if (found == places_.end()) {
        const v1::ToolRow& added = *sum_.add_tools() = row;
        places_.emplace(NameOf(added), sum_.tools_size() - 1);
        next_ = sum_.tools_size();
        return;
      }
      next_ = found->second;
    }
    v1::ToolRow& sum = *sum_.mutable_tools(next_++);
    ledger::Add(row, sum);
    sum.set_day(std::min(sum.day(), row.day()));
  }

  const v1::Report& sum() const { return sum_; }

 private:
  using Name = std::tuple<std::string_view, std::string_view, bool, std::string_view>;

  static Name NameOf(const v1::ToolRow& row) {
    return {row.tool(), row.client(), row.has_tool_namespace(), row.tool_namespace()};
  }

  v1::Report sum_;
  absl::flat_hash_map<Name, int> places_;
  int next_ = 0;
};

struct SumsRow {
  int64_t since = 0;
  int64_t host = 0;
  std::string body;
};

absl::StatusOr<std::vector<SumsRow>> SumDays(sql::Connection& db, int64_t until,
                                             const std::vector<int64_t>& hosts) {
  std::vector<SumsRow> rows;
  std::map<int64_t, HostSum> sums;
  v1::Report page;
  const auto add = [&](int64_t host, std::string_view body) {
    const absl::Status parsed = rpc::Parse(body, page);
    HostSum& sum = sums[host];
    for (const v1::ToolRow& row : page.tools()) sum.Add(row);
    return parsed;
  };
  // Each span adds some earlier days to the one before it.
  int64_t summed_from = until;
  for (const int64_t days : kSummedDays) {
    const int64_t since = until - days * kDay;
    RETURN_IF_ERROR(VisitDays(
        db, since, std::exchange(summed_from, since), [&](int64_t) { return hosts; }, add));
    for (const int64_t host : hosts) {
      rows.push_back({since, host, sums[host].sum().SerializeAsString()});
    }
  }
  return rows;
}

// Each with its stamp.
absl::StatusOr<std::map<int64_t, int64_t>> HostsToSum(sql::Connection& db, int64_t until) {
  // A host's sums are stored together, so one of them stands for all.
  std::map<int64_t, int64_t> hosts;
  RETURN_IF_ERROR(
      db.Query("SELECT number, COALESCE(late.stamp, 0) FROM hosts "
               "LEFT JOIN late_tool_evidence late ON late.host = number WHERE last_seen >= ?2 AND "
               "NOT EXISTS "
               "(SELECT 1 FROM tool_sums sums WHERE sums.until = ?1 AND sums.since = ?2 AND "
               "sums.host = number AND sums.stamp = COALESCE(late.stamp, 0))",
               {until, until - kMostSummedDays * kDay},
               [&](const sql::Row& row) { hosts[row.Int(0)] = row.Int(1); }));
  return hosts;
}

// The stamps were read before the rows. If one has changed in between, those sums are void.
absl::Status SumHosts(sql::Database& database, int64_t until, const std::vector<int64_t>& hosts,
                      const std::map<int64_t, int64_t>& stamps) {
  std::vector<SumsRow> rows;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(rows, SumDays(db, until, hosts));
    return absl::OkStatus();
  }));
  return database.Write([&](sql::Connection& db) -> absl::Status {
    for (const SumsRow& row : rows) {
      RETURN_IF_ERROR(db.Execute(
          "INSERT INTO tool_sums VALUES (?, ?, ?, ?, ?) ON CONFLICT (since, host) DO UPDATE SET "
          "until = excluded.until, stamp = excluded.stamp, body = excluded.body",
          {row.since, row.host, until, stamps.at(row.host), sql::Blob{row.body}}));
    }
    return absl::OkStatus();
  });
}

// Those of an earlier day, and those that a clock which was far ahead has made. True if it found
// any.
absl::StatusOr<bool> DeleteSomeSums(sql::Database& database, int64_t until) {
  std::vector<std::tuple<int64_t, int64_t, int64_t>> found;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& db) {
    return db.Query(
        "SELECT since, host, until FROM tool_sums WHERE until < ?1 UNION ALL "
        "SELECT since, host, until FROM tool_sums WHERE until > ?2 LIMIT 500",
        {until, until + kDay},
        [&](const sql::Row& row) { found.emplace_back(row.Int(0), row.Int(1), row.Int(2)); });
  }));
  if (found.empty()) return false;
  RETURN_IF_ERROR(database.Write([&](sql::Connection& db) -> absl::Status {
    for (const auto& [since, host, end] : found) {
      RETURN_IF_ERROR(db.Execute("DELETE FROM tool_sums WHERE since = ? AND host = ? AND until = ?",
                                 {since, host, end}));
    }
    return absl::OkStatus();
  }));
  return true;
}

}  // namespace

absl::Status VisitToolPages(sql::Connection& db, absl::Time since, absl::Time now,
                            std::span<const int64_t> hosts, VisitPage visit) {
  if (hosts.empty()) return absl::OkStatus();
  const int64_t from = ledger::RowStart(absl::ToUnixSeconds(since), ledger::Grain::kDay);
  ASSIGN_OR_RETURN(
      const std::optional<int64_t> summed_from,
      db.QueryInt("SELECT since FROM tool_sums WHERE since >= ? ORDER BY since LIMIT 1", {from}));
  // For each host; 0 if it has no sums.
  std::vector<int64_t> summed_until(hosts.size());
  if (summed_from) {
    ASSIGN_OR_RETURN(auto stamps, LateStamps(db));
    const int64_t first_open_day = FirstOpenDay(now);
    RETURN_IF_ERROR(VisitHosts(db,
                               "SELECT host, until, stamp, body FROM tool_sums WHERE since = ? AND "
                               "host >= ? AND host <= ?",
                               *summed_from, hosts, [&](size_t place, const sql::Row& row) {
                                 if (row.Int(1) > first_open_day ||
                                     row.Int(2) != stamps[hosts[place]]) {
                                   return absl::OkStatus();
                                 }
                                 summed_until[place] = row.Int(1);
                                 return visit(hosts[place], row.View(3));
                               }));
  }
  const auto unsummed_on = [&](int64_t day) {
    std::vector<int64_t> unsummed;
    for (size_t place = 0; place < hosts.size(); ++place) {
      if (day < summed_from || day >= summed_until[place]) unsummed.push_back(hosts[place]);
    }
    return unsummed;
  };
  return VisitDays(db, from, INT64_MAX, unsummed_on, visit);
}

absl::Status VisitToolRows(sql::Connection& db, absl::Time since, absl::Time now,
                           std::span<const int64_t> hosts,
                           absl::FunctionRef<void(int64_t host, const v1::ToolRow&)> visit) {
  v1::Report page;
  return VisitToolPages(db, since, now, hosts, [&](int64_t host, std::string_view body) {
    const absl::Status parsed = rpc::Parse(body, page);
    for (const v1::ToolRow& row : page.tools()) visit(host, row);
    return parsed;
  });
}

absl::Status RefreshToolSums(sql::Database& database, absl::Time now,
                             absl::FunctionRef<bool()> go_on) {
  const int64_t until = FirstOpenDay(now);
  std::map<int64_t, int64_t> stamps;
  RETURN_IF_ERROR(database.Read([&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(stamps, HostsToSum(db, until));
    return absl::OkStatus();
  }));
  std::vector<int64_t> hosts;
  for (const auto& [host, stamp] : stamps) {
    hosts.push_back(host);
    if (hosts.size() < kHostsSummedAtOnce && host != stamps.rbegin()->first) continue;
    if (!go_on()) return absl::OkStatus();
    RETURN_IF_ERROR(SumHosts(database, until, std::exchange(hosts, {}), stamps));
  }
  for (bool more = true; more && go_on();) {
    ASSIGN_OR_RETURN(more, DeleteSomeSums(database, until));
  }
  return absl::OkStatus();
}

}  // namespace secateur::server
