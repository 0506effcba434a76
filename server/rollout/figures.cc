#include "server/rollout/figures.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "server/ledger/evidence.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/plan/machine.h"

namespace secateur::rollout {
namespace {

// Long enough for every agent that is awake to connect again and empty its outbox.
constexpr absl::Duration kCatchUpTime = absl::Minutes(3);

void Add(v1::GateGroup& group, const v1::RevisionRow& row, int64_t sign = 1) {
  group.set_conversations(group.conversations() + sign * row.conversations());
  group.set_rejected(group.rejected() + sign * row.rejected_conversations());
  group.set_fallbacks(group.fallbacks() + sign * row.fallback_conversations());
  group.set_harmed(group.harmed() + sign * row.harmed_conversations());
}

void ClampToZero(v1::GateGroup& group) {
  group.set_conversations(std::max<int64_t>(group.conversations(), 0));
  group.set_rejected(std::max<int64_t>(group.rejected(), 0));
  group.set_fallbacks(std::max<int64_t>(group.fallbacks(), 0));
  group.set_harmed(std::max<int64_t>(group.harmed(), 0));
}

class Tally {
 public:
  explicit Tally(const v1::Rollout& rollout)
      : rollout_(rollout), step_minute_(rollout.bake_start_time().seconds() / 60 * 60) {}

  void AddListRow(int64_t host, const v1::RevisionRow& row) {
    const bool is_new = std::ranges::count(rollout_.revisions(), row.revision()) > 0;
    if (is_new) AddCalls(host, row);
    if (row.minute() < step_minute_) return;
    if (!is_new) {
      if (rollout_.has_before()) Add(*figures_.mutable_old_revision(), row);
    } else if (row.observed()) {
      figures_.set_observed_conversations(figures_.observed_conversations() + row.conversations());
    } else {
      Add(*figures_.mutable_new_revision(), row);
      if (!rollout_.has_before()) Add(*figures_.mutable_old_revision(), row, -1);
      if (row.harmed_conversations() > 0) harmed_hosts_.insert(host);
    }
  }

  // A new list has no old revision, so its control is every other conversation of its hosts.
  void AddHostTotal(const v1::RevisionRow& row) { Add(*figures_.mutable_old_revision(), row); }

  // Also names hosts that have left, such as CI runners.
  absl::StatusOr<v1::GateFigures> Finish(sql::Connection& db) {
    ClampToZero(*figures_.mutable_old_revision());
    if (harmed_hosts_.empty() && calls_.empty()) return figures_;
    ASSIGN_OR_RETURN(const auto hosts, server::HostsSeenSince(db, absl::UnixEpoch()));
    const auto name = [&](const std::set<int64_t>& numbers, auto& names) {
      for (const server::Host& host : hosts) {
        if (numbers.contains(host.number)) *names.Add() = host.name;
      }
    };
    name(harmed_hosts_, *figures_.mutable_harmed_hosts());
    for (const auto& [tool, seen] : calls_) {
      v1::GateCalls& calls = *figures_.add_calls();
      calls.set_tool(tool);
      calls.set_calls(seen.count);
      name(seen.hosts, *calls.mutable_hosts());
    }
    return figures_;
  }

 private:
  struct Calls {
    int64_t count = 0;
    std::set<int64_t> hosts;
  };

  void AddCalls(int64_t host, const v1::RevisionRow& row) {
    for (const v1::ToolCalls& each : row.removed_tool_calls()) {
      if (!ChangeRemoves({rollout_.before(), rollout_.after()}, each.tool())) continue;
      calls_[each.tool()].count += each.calls();
      calls_[each.tool()].hosts.insert(host);
    }
  }

  const v1::Rollout& rollout_;
  const int64_t step_minute_;
  v1::GateFigures figures_;
  std::set<int64_t> harmed_hosts_;
  std::map<std::string, Calls> calls_;
};

}  // namespace

absl::StatusOr<std::vector<server::Host>> TargetsOf(server::Call& call,
                                                    const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Selector selector, Selector::Parse(rollout.after().hosts()));
  ASSIGN_OR_RETURN(std::vector<server::Host> hosts, call.PresentHosts());
  std::erase_if(hosts, [&](const server::Host& host) { return !selector.Matches(host.labels); });
  return hosts;
}

absl::StatusOr<std::vector<Member>> MembersOf(server::Call& call, const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const std::vector<server::Host> hosts, TargetsOf(call, rollout));
  std::vector<Member> members;
  for (const server::Host& host : hosts) {
    members.push_back({host.id, host.name, host.labels, host.IsConnected(call.now)});
  }
  return members;
}

absl::StatusOr<v1::GateFigures> GatherFigures(server::Call& call, const v1::Rollout& rollout,
                                              const Schedule& schedule, absl::Time server_start) {
  if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) return v1::GateFigures();
  ASSIGN_OR_RETURN(const std::vector<server::Host> targets, TargetsOf(call, rollout));
  const absl::Time step_start = rpc::ToTime(rollout.bake_start_time());
  Tally tally(rollout);
  RETURN_IF_ERROR(server::VisitRevisionRows(
      call.db, rollout.list(), rpc::ToTime(rollout.step_times(0)),
      [&](int64_t host, const v1::RevisionRow& row) { tally.AddListRow(host, row); }));
  if (!rollout.has_before()) {
    std::set<int64_t> numbers;
    for (const server::Host& host : targets) numbers.insert(host.number);
    RETURN_IF_ERROR(server::VisitRevisionRows(call.db, "", step_start,
                                              [&](int64_t host, const v1::RevisionRow& row) {
                                                if (numbers.contains(host)) tally.AddHostTotal(row);
                                              }));
  }
  ASSIGN_OR_RETURN(v1::GateFigures figures, tally.Finish(call.db));

  const absl::Time needed = std::min(server_start, BakeEnd(rollout, schedule));
  figures.set_catching_up(step_start < server_start && call.now < server_start + kCatchUpTime &&
                          std::ranges::any_of(
                              targets,
                              [&](const server::Host& host) {
                                return host.last_seen > step_start - kCatchUpTime &&
                                       host.reported_through < needed;
                              }));
  return figures;
}

}  // namespace secateur::rollout
