#include "server/rollout/figures.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/rules/audience.h"
#include "server/ledger/evidence.h"
#include "server/lists/guard.h"
#include "server/rollout/gate_tally.h"
#include "server/rollout/plan/machine.h"
#include "server/store/host_groups.h"

namespace secateur::rollout {
namespace {

// Long enough for every agent that is awake to connect again and empty its outbox.
constexpr absl::Duration kCatchUpTime = absl::Minutes(3);

// Sums are stored again once their log takes about as long to read as they do.
constexpr size_t kShortLogBytes = 16 << 10;
constexpr size_t kSumsOverLog = 4;

absl::StatusOr<Selector> SelectorOf(const v1::Rollout& rollout) {
  return Selector::Parse(rules::HostTerms(rollout.after().hosts()));
}

absl::Status AddRows(sql::Connection& db, std::string_view list, int64_t from, GateTally& tally) {
  if (from == GateTally::kNever) return absl::OkStatus();
  return server::VisitRevisionRows(
      db, list, absl::FromUnixSeconds(from),
      [&](int64_t host, const v1::RevisionRow& row) { tally.AddRow(host, row); });
}

// Of the hosts that may have reported since the first step, those that TargetsOf leaves out.
absl::StatusOr<absl::flat_hash_set<int64_t>> HostsNotTargeted(server::Call& call,
                                                              const v1::Rollout& rollout) {
  const absl::Time since = rpc::ToTime(rollout.step_times(0)) - absl::Hours(24);
  ASSIGN_OR_RETURN(const std::vector<server::Host> absent,
                   server::HostsAbsent(call.db, since, call.now, call.fleet.forget_hosts_after));
  absl::flat_hash_set<int64_t> numbers;
  for (const server::Host& host : absent) numbers.insert(host.number);
  if (rules::HostTerms(rollout.after().hosts()).empty()) return numbers;
  ASSIGN_OR_RETURN(const Selector selector, SelectorOf(rollout));
  ASSIGN_OR_RETURN(const std::vector<server::HostGroup> groups,
                   server::GroupHosts(call.db, since, {&selector, 1}));
  for (const server::HostGroup& group : groups) {
    if (!selector.Matches(group.labels)) numbers.insert(group.hosts.begin(), group.hosts.end());
  }
  return numbers;
}

absl::StatusOr<bool> IsCatchingUp(server::Call& call, const v1::Rollout& rollout,
                                  const Schedule& schedule, absl::Time server_start) {
  const absl::Time step_start = rpc::ToTime(rollout.bake_start_time());
  if (step_start >= server_start || call.now >= server_start + kCatchUpTime) return false;
  const absl::Time seen_after = step_start - kCatchUpTime;
  const absl::Time needed = std::min(server_start, BakeEnd(rollout, schedule));
  ASSIGN_OR_RETURN(const Selector selector, SelectorOf(rollout));
  ASSIGN_OR_RETURN(const std::vector<server::Host> behind,
                   server::HostsBehind(call.db, seen_after, needed));
  return std::ranges::any_of(behind, [&](const server::Host& host) {
    return host.IsPresent(call.now, call.fleet.forget_hosts_after) && selector.Matches(host.labels);
  });
}

}  // namespace

absl::StatusOr<std::vector<server::Host>> TargetsOf(server::Call& call,
                                                    const v1::Rollout& rollout) {
  ASSIGN_OR_RETURN(const Selector selector, SelectorOf(rollout));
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
                                              const Schedule& schedule, absl::Time server_start,
                                              std::vector<server::StoredSums>* to_save) {
  if (rollout.state() != v1::ROLLOUT_STATE_RUNNING) return v1::GateFigures();
  ASSIGN_OR_RETURN(const tools::FleetLists fleet, server::LoadFleetLists(call.db));
  ASSIGN_OR_RETURN(server::StoredSums stored, server::LoadSums(call.db, rollout.id()));
  v1::GateSums sums;
  RETURN_IF_ERROR(rpc::Parse(stored.body, sums));
  GateTally tally(rollout, schedule, fleet, std::move(sums));
  RETURN_IF_ERROR(AddRows(call.db, rollout.list(), tally.ListRowsFrom(), tally));
  RETURN_IF_ERROR(AddRows(call.db, "", tally.TotalsFrom(), tally));
  RETURN_IF_ERROR(server::VisitRevisionChanges(
      call.db, stored, [&](int64_t host, const v1::RevisionRow& row, int64_t sign) {
        tally.ChangeRow(host, row, sign);
      }));

  // Also hosts that have left, such as CI runners.
  ASSIGN_OR_RETURN(const std::vector<server::Host> named,
                   server::HostsNumbered(call.db, tally.HostsToName()));
  absl::flat_hash_set<int64_t> others;
  if (!rollout.has_before()) {
    ASSIGN_OR_RETURN(others, HostsNotTargeted(call, rollout));
  }
  v1::GateFigures figures =
      tally.Finish(named, [&](int64_t host) { return !others.contains(host); });
  ASSIGN_OR_RETURN(const bool catching_up, IsCatchingUp(call, rollout, schedule, server_start));
  figures.set_catching_up(catching_up);

  if (to_save != nullptr && stored.version &&
      (tally.HasFreshParts() ||
       stored.log_bytes > std::max(kShortLogBytes, stored.body.size() / kSumsOverLog))) {
    stored.body = tally.Sums().SerializeAsString();
    to_save->push_back(std::move(stored));
  }
  return figures;
}

}  // namespace secateur::rollout
