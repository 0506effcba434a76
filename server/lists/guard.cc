#include "server/lists/guard.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "server/ledger/evidence.h"
#include "server/ledger/tool_sums.h"
#include "server/store/lists.h"
#include "server/store/rollouts.h"

namespace secateur::server {
namespace {

using rules::Action;
using tools::ReportedTool;

constexpr int kGuardedDays = 30;
constexpr int kNamed = 5;

absl::Time GuardedSince(const Call& call) { return call.now - absl::Hours(24 * kGuardedDays); }

// By the name of the list to blame: the calls that these hosts made to tools that they lose.
absl::StatusOr<std::map<std::string, v1::Review>> LostCalls(Call& call, tools::Impact& impact,
                                                            std::span<const Relabelling> hosts,
                                                            const std::set<std::string>& excused) {
  std::map<int64_t, std::map<ReportedTool, int64_t>> calls;
  std::vector<int64_t> numbers;
  for (const Relabelling& each : hosts) numbers.push_back(each.host.number);
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  RETURN_IF_ERROR(VisitToolRows(call.db, GuardedSince(call), call.now, numbers,
                                [&](int64_t host, const v1::ToolRow& row) {
                                  if (row.calls() <= 0 || excused.contains(row.tool())) return;
                                  int64_t& sum = calls[host][ReportedTool::Of(row)];
                                  sum = ledger::SaturatingAdd(sum, row.calls());
                                }));

  struct Loss {
    int64_t calls = 0;
    std::set<std::string> hosts;
  };
  std::map<std::pair<std::string, std::string>, Loss> losses;
  for (const auto& [host, before] : hosts) {
    for (const auto& [tool, count] : calls[host.number]) {
      const auto list = impact.Takes(Action::kRemove, tool, before, host.labels);
      if (!list) continue;
      Loss& loss = losses[{*list, tool.name}];
      loss.calls = ledger::SaturatingAdd(loss.calls, count);
      loss.hosts.insert(host.name);
    }
  }
  std::map<std::string, v1::Review> reviews;
  for (const auto& [key, loss] : losses) {
    v1::CalledTool& called = *reviews[key.first].add_called();
    called.set_tool(key.second);
    called.set_calls(loss.calls);
    called.set_host_count(std::ssize(loss.hosts));
    for (const std::string& host : loss.hosts) {
      if (called.hosts_size() < kNamed) called.add_hosts(host);
    }
  }
  return reviews;
}

}  // namespace

absl::StatusOr<tools::FleetLists> LoadFleetLists(sql::Connection& db) {
  ASSIGN_OR_RETURN(std::vector<v1::ListRevision> in_force, ListsInForce(db));
  ASSIGN_OR_RETURN(std::vector<v1::Rollout> rollouts, UnfinishedRollouts(db, ""));
  tools::FleetLists fleet;
  for (v1::ListRevision& revision : in_force) {
    fleet.in_force.push_back(std::move(*revision.mutable_list()));
  }
  for (v1::Rollout& rollout : rollouts) {
    if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) continue;
    fleet.staged.push_back(std::move(*rollout.mutable_after()));
  }
  return fleet;
}

absl::StatusOr<std::map<std::string, v1::Review>> GuardChanges(
    Call& call, const tools::FleetLists& fleet, std::span<const rules::Change> changes,
    const std::set<std::string>& excused) {
  tools::Impact impact(fleet, changes);
  ASSIGN_OR_RETURN(const std::set<int64_t> callers,
                   HostsThatCalled(call.db, GuardedSince(call), [&](const v1::ToolRow& called) {
                     return !excused.contains(called.tool()) &&
                            impact.MayTake(Action::kRemove, ReportedTool::Of(called));
                   }));
  if (callers.empty()) return std::map<std::string, v1::Review>();
  ASSIGN_OR_RETURN(const std::vector<Host> seen, HostsSeenSince(call.db, GuardedSince(call)));
  std::vector<Relabelling> hosts;
  for (const Host& host : seen) {
    if (callers.contains(host.number)) hosts.push_back({host, host.labels});
  }
  ASSIGN_OR_RETURN(auto reviews, LostCalls(call, impact, hosts, excused));
  for (auto& [list, review] : reviews) {
    review.set_needs_force(true);
    review.set_refusal(
        fmt::format("list {} would remove what its hosts called in the last {} days: {}. Keep or "
                    "defer those tools, leave those hosts out, or add --force",
                    list, kGuardedDays, DescribeCalls(review)));
  }
  return reviews;
}

absl::StatusOr<v1::Review> GuardChange(Call& call, rules::Change change,
                                       const std::set<std::string>& excused) {
  ASSIGN_OR_RETURN(const tools::FleetLists fleet, LoadFleetLists(call.db));
  ASSIGN_OR_RETURN(auto reviews, GuardChanges(call, fleet, {&change, 1}, excused));
  return std::move(reviews[change.name()]);
}

absl::Status Enforce(const v1::Review& review, bool force) {
  if (review.refusal().empty() || (force && review.needs_force())) return absl::OkStatus();
  return absl::FailedPreconditionError(review.refusal());
}

std::string DescribeCalls(const v1::Review& review) {
  std::vector<std::string> tools;
  for (const v1::CalledTool& called : review.called()) {
    if (tools.size() == kNamed) {
      tools.push_back(fmt::format("and {} more tools", review.called_size() - kNamed));
      break;
    }
    const int64_t others = called.host_count() - 1;
    tools.push_back(
        fmt::format("{} ({} on {}{})", called.tool(),
                    called.calls() == 1 ? "once" : fmt::format("{} times", called.calls()),
                    called.hosts(0), others == 0 ? "" : fmt::format(" and {} more", others)));
  }
  return Printable(Join(tools));
}

absl::StatusOr<std::vector<std::string>> WarnOfRelabelling(Call& call,
                                                           std::span<const Relabelling> hosts) {
  ASSIGN_OR_RETURN(const tools::FleetLists fleet, LoadFleetLists(call.db));
  tools::Lists all;
  for (const v1::ToolList& list : fleet.in_force) all.push_back(&list);
  for (const v1::ToolList& list : fleet.staged) all.push_back(&list);
  tools::HostJudges groups(all);
  std::vector<Relabelling> moved;
  for (const Relabelling& each : hosts) {
    if (groups.GroupOf(&each.before) != groups.GroupOf(&each.host.labels)) moved.push_back(each);
  }
  std::vector<std::string> warnings;
  if (moved.empty()) return warnings;
  tools::Impact impact(fleet, {});
  ASSIGN_OR_RETURN(const auto reviews, LostCalls(call, impact, moved, {}));
  for (const auto& [list, review] : reviews) {
    warnings.push_back(fmt::format(
        "with these labels, list {0} removes what was called in the last {1} days: {2}. "
        "`secateur lists set {0} --also-keep TOOL` gives a tool back",
        list, kGuardedDays, DescribeCalls(review)));
  }
  return warnings;
}

}  // namespace secateur::server
