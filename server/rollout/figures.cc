#include "server/rollout/figures.h"

#include <algorithm>
#include <set>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/rules/audience.h"
#include "server/ledger/evidence.h"
#include "server/lists/guard.h"
#include "server/rollout/gate_tally.h"
#include "server/rollout/plan/machine.h"

namespace secateur::rollout {
namespace {

// Long enough for every agent that is awake to connect again and empty its outbox.
constexpr absl::Duration kCatchUpTime = absl::Minutes(3);

}  // namespace

absl::StatusOr<std::vector<server::Host>> TargetsOf(server::Call& call,
                                                    const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Selector selector,
                   Selector::Parse(rules::HostTerms(rollout.after().hosts())));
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
  const absl::Time step_start = rpc::ToTime(rollout.bake_start_time());
  const bool just_started = step_start < server_start && call.now < server_start + kCatchUpTime;
  std::vector<server::Host> targets;
  if (just_started || !rollout.has_before()) {
    ASSIGN_OR_RETURN(targets, TargetsOf(call, rollout));
  }
  ASSIGN_OR_RETURN(const tools::FleetLists fleet, server::LoadFleetLists(call.db));
  GateTally tally(rollout, schedule, fleet);
  const absl::Time start = rpc::ToTime(rollout.step_times(0));
  RETURN_IF_ERROR(server::VisitRevisionRows(
      call.db, rollout.list(), start,
      [&](int64_t host, const v1::RevisionRow& row) { tally.AddListRow(host, row); }));
  if (!rollout.has_before()) {
    std::set<int64_t> numbers;
    for (const server::Host& host : targets) numbers.insert(host.number);
    RETURN_IF_ERROR(server::VisitRevisionRows(call.db, "",
                                              rollout.after().defer().empty() ? step_start : start,
                                              [&](int64_t host, const v1::RevisionRow& row) {
                                                if (numbers.contains(host))
                                                  tally.AddHostTotal(host, row);
                                              }));
  }
  // Also hosts that have left, such as CI runners.
  std::vector<server::Host> hosts;
  if (tally.NamesHosts()) {
    ASSIGN_OR_RETURN(hosts, server::HostsSeenSince(call.db, absl::UnixEpoch()));
  }
  v1::GateFigures figures = tally.Finish(hosts);

  const absl::Time needed = std::min(server_start, BakeEnd(rollout, schedule));
  figures.set_catching_up(
      just_started && std::ranges::any_of(targets, [&](const server::Host& host) {
        return host.last_seen > step_start - kCatchUpTime && host.reported_through < needed;
      }));
  return figures;
}

}  // namespace secateur::rollout
