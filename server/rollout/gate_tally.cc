#include "server/rollout/gate_tally.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "common/ledger/counts.h"
#include "server/rollout/plan/machine.h"

namespace secateur::rollout {
namespace {

using ledger::SaturatingAdd;
using rules::Action;
using tools::ReportedTool;
using StoredCalls = google::protobuf::RepeatedPtrField<v1::HostCalls>;

// A host's use is its conversations, and their calls to the deferred tools.
constexpr int kUseWidth = 2;
constexpr int kGroupWidth = 4;

int64_t MinuteOf(const google::protobuf::Timestamp& time) { return time.seconds() / 60 * 60; }

int64_t FirstEnforcedMinute(const v1::Rollout& rollout, const Schedule& schedule) {
  for (int i = 0; i < rollout.step_times_size(); ++i) {
    const Cohort cohort{.begun = std::span(schedule.steps).first(i + 1)};
    if (cohort.EnforcesAnywhere()) return MinuteOf(rollout.step_times(i));
  }
  return GateTally::kNever;
}

std::array<int64_t, kGroupWidth> OutcomesOf(const v1::RevisionRow& row) {
  return {row.conversations(), row.rejected_conversations(), row.fallback_conversations(),
          row.harmed_conversations()};
}

void AddOutcomes(std::span<const int64_t> outcomes, int64_t sign, v1::GateGroup& group) {
  group.set_conversations(group.conversations() + sign * outcomes[0]);
  group.set_rejected(group.rejected() + sign * outcomes[1]);
  group.set_fallbacks(group.fallbacks() + sign * outcomes[2]);
  group.set_harmed(group.harmed() + sign * outcomes[3]);
}

void ClampToZero(v1::GateGroup& group) {
  group.set_conversations(std::max<int64_t>(group.conversations(), 0));
  group.set_rejected(std::max<int64_t>(group.rejected(), 0));
  group.set_fallbacks(std::max<int64_t>(group.fallbacks(), 0));
  group.set_harmed(std::max<int64_t>(group.harmed(), 0));
}

// Each row is one host's minute, and counts as one draw.
void AddDraw(int64_t avoided, int64_t added, int64_t sign, v1::BalanceSums& sums) {
  sums.set_avoided_micros(SaturatingAdd(sums.avoided_micros(), sign * avoided));
  sums.set_added_micros(SaturatingAdd(sums.added_micros(), sign * added));
  const double net = static_cast<double>(avoided) - static_cast<double>(added);
  sums.set_squares(sums.squares() + static_cast<double>(sign) * net * net);
}

void AddBalance(const v1::BalanceSums& sums, v1::GateBalance& balance) {
  balance.set_avoided_micros(SaturatingAdd(balance.avoided_micros(), sums.avoided_micros()));
  balance.set_added_micros(SaturatingAdd(balance.added_micros(), sums.added_micros()));
  balance.set_error_micros(
      std::hypot(balance.error_micros(), std::sqrt(std::max(sums.squares(), 0.0))));
}

void AddLevers(const v1::LeverSums& sums, v1::GateFigures& figures) {
  figures.set_loads(SaturatingAdd(figures.loads(), sums.loads()));
  AddBalance(sums.deferral(), *figures.mutable_deferral());
  AddBalance(sums.cache(), *figures.mutable_cache());
}

auto ReadCalls(const StoredCalls& stored) {
  std::map<int64_t, std::map<ReportedTool, int64_t>> calls;
  for (const v1::HostCalls& each : stored) {
    calls[each.host()][ReportedTool::Of(each.calls())] = each.calls().calls();
  }
  return calls;
}

void WriteCalls(const auto& calls, StoredCalls& stored) {
  stored.Clear();
  for (const auto& [host, tools] : calls) {
    for (const auto& [tool, count] : tools) {
      v1::HostCalls& each = *stored.Add();
      each.set_host(host);
      each.mutable_calls()->set_client(tool.client);
      each.mutable_calls()->set_tool(tool.name);
      if (tool.space) each.mutable_calls()->set_tool_namespace(*tool.space);
      each.mutable_calls()->set_calls(count);
    }
  }
}

// Sums up one side, whose hosts `for_each` visits. Returns their squared distances from its rate.
double SumUse(const auto& for_each, v1::GateUse& sum) {
  for_each([&](int64_t conversations, int64_t calls) {
    sum.set_conversations(sum.conversations() + std::max<int64_t>(conversations, 0));
    sum.set_calls(sum.calls() + std::max<int64_t>(calls, 0));
    if (conversations <= 0) return;
    sum.set_hosts(sum.hosts() + 1);
    if (calls > 0) sum.set_calling_hosts(sum.calling_hosts() + 1);
  });
  if (sum.conversations() == 0) return 0;
  const double rate = static_cast<double>(sum.calls()) / static_cast<double>(sum.conversations());
  double squares = 0;
  for_each([&](int64_t conversations, int64_t calls) {
    const double distance = static_cast<double>(calls) - rate * static_cast<double>(conversations);
    squares += distance * distance;
  });
  return squares;
}

}  // namespace

GateTally::GateTally(const v1::Rollout& rollout, const Schedule& schedule,
                     const tools::FleetLists& fleet, v1::GateSums stored)
    : rollout_(rollout),
      start_minute_(MinuteOf(rollout.step_times(0))),
      defers_(!rollout.after().defer().empty()),
      impact_(fleet, std::array{rules::Change{rollout.before(), rollout.after()}}),
      sums_(std::move(stored)),
      fresh_(DropWhatNoLongerFits(schedule)),
      calls_(ReadCalls(sums_.rollout().calls())),
      old_calls_(ReadCalls(sums_.rollout().old_calls())),
      new_use_(*sums_.mutable_rollout()->mutable_new_use(), kUseWidth),
      old_use_(*sums_.mutable_enforced()->mutable_old_use(), 2 * kUseWidth),
      totals_(*sums_.mutable_step()->mutable_totals(), kGroupWidth) {
  for (int i = 0; i < sums_.stakes_size(); ++i) stakes_[KeyOf(sums_.stakes(i).tool())] = i;
}

GateTally::Parts GateTally::DropWhatNoLongerFits(const Schedule& schedule) {
  // A list that is narrowed stops keeping tools for requests which then have no row of the new
  // revision to show it.
  const bool counts_old_calls =
      CohortOf(rollout_, schedule).Observes() && !rollout_.before().keep().empty();
  // An addition to `keep` makes a new revision.
  const bool same_stakes =
      sums_.revision() == rollout_.after().revision() ||
      std::ranges::all_of(sums_.stakes(), [&](const v1::ToolStake& was) {
        const v1::ToolStake is = JudgeStake(was.tool());
        return is.removed() == was.removed() && is.deferred() == was.deferred();
      });
  if (!same_stakes || sums_.counts_old_calls() != counts_old_calls) sums_.Clear();
  sums_.set_revision(rollout_.after().revision());
  sums_.set_counts_old_calls(counts_old_calls);

  const auto restart = [](bool is_stored, auto& part, int64_t since) {
    if (is_stored && part.since() == since) return false;
    part.Clear();
    part.set_since(since);
    return true;
  };
  const bool is_stored = sums_.has_rollout();
  return {.rollout = !is_stored,
          .enforced = restart(is_stored, *sums_.mutable_enforced(),
                              FirstEnforcedMinute(rollout_, schedule)),
          .step = restart(is_stored, *sums_.mutable_step(), MinuteOf(rollout_.bake_start_time()))};
}

int64_t GateTally::ListRowsFrom() const { return fresh_.rollout ? start_minute_ : ControlFrom(); }

int64_t GateTally::TotalsFrom() const { return rollout_.has_before() ? kNever : ControlFrom(); }

int64_t GateTally::ControlFrom() const {
  return std::min(fresh_.enforced && defers_ ? sums_.enforced().since() : kNever,
                  fresh_.step ? sums_.step().since() : kNever);
}

const std::string& GateTally::KeyOf(const v1::ToolCalls& calls) {
  key_.assign(calls.client()).append(1, '\n').append(calls.tool());
  if (calls.has_tool_namespace()) key_.append(1, '\n').append(calls.tool_namespace());
  return key_;
}

v1::ToolStake GateTally::JudgeStake(const v1::ToolCalls& calls) {
  const ReportedTool tool = ReportedTool::Of(calls);
  v1::ToolStake stake;
  *stake.mutable_tool() = calls;
  stake.mutable_tool()->clear_calls();
  stake.set_removed(impact_.MayTake(Action::kRemove, tool));
  stake.set_deferred(impact_.MayTake(Action::kDefer, tool));
  return stake;
}

const v1::ToolStake& GateTally::StakeOf(const v1::ToolCalls& calls) {
  const auto [place, added] = stakes_.try_emplace(KeyOf(calls), sums_.stakes_size());
  if (added) *sums_.add_stakes() = JudgeStake(calls);
  return sums_.stakes(place->second);
}

void GateTally::Add(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign) {
  if (row.minute() < start_minute_) return;
  parts.enforced = parts.enforced && defers_ && row.minute() >= sums_.enforced().since();
  parts.step = parts.step && row.minute() >= sums_.step().since();
  if (row.list().empty()) {
    if (!rollout_.has_before()) AddTotal(parts, host, row, sign);
  } else if (std::ranges::count(rollout_.revisions(), row.revision()) > 0) {
    AddNewRevision(parts, host, row, sign);
  } else if (rollout_.has_before()) {
    AddToControl(parts, host, row, sign);
    if (parts.rollout && sums_.counts_old_calls()) {
      AddCalls(row.calling_conversations(), host, sign, old_calls_);
    }
  }
}

void GateTally::AddNewRevision(Parts parts, int64_t host, const v1::RevisionRow& row,
                               int64_t sign) {
  if (parts.rollout) {
    AddCalls(row.removed_tool_calls(), host, sign, calls_);
    v1::RolloutSums& sums = *sums_.mutable_rollout();
    v1::LeverSums& levers = *(row.observed() ? sums.mutable_observed() : sums.mutable_enforced());
    levers.set_loads(SaturatingAdd(levers.loads(), sign * row.loads()));
    AddDraw(row.defer_avoided_micros(), row.load_micros(), sign, *levers.mutable_deferral());
    AddDraw(row.cache_avoided_micros(), row.cache_added_micros(), sign, *levers.mutable_cache());
    if (defers_ && !row.observed()) AddUse(row, sign, new_use_.Of(host));
  }
  if (!row.observed() && !rollout_.has_before()) AddToControl(parts, host, row, -sign);
  if (!parts.step) return;
  v1::StepSums& step = *sums_.mutable_step();
  if (row.observed()) {
    step.set_observed_conversations(step.observed_conversations() + sign * row.conversations());
    return;
  }
  AddOutcomes(OutcomesOf(row), sign, *step.mutable_new_revision());
  if (row.harmed_conversations() > 0 &&
      !std::binary_search(step.harmed_hosts().begin(), step.harmed_hosts().end(), host)) {
    newly_harmed_.insert(host);
  }
}

void GateTally::AddToControl(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign) {
  if (parts.step) AddOutcomes(OutcomesOf(row), sign, *sums_.mutable_step()->mutable_old_revision());
  if (parts.enforced) AddUse(row, sign, old_use_.Of(host));
}

void GateTally::AddTotal(Parts parts, int64_t host, const v1::RevisionRow& row, int64_t sign) {
  if (parts.enforced) AddUse(row, sign, old_use_.Of(host).subspan(kUseWidth));
  if (!parts.step) return;
  auto sum = totals_.Of(host).begin();
  for (const int64_t outcome : OutcomesOf(row)) *sum++ += sign * outcome;
}

void GateTally::AddCalls(const google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls,
                         int64_t host, int64_t sign, CallsByHost& sums) {
  for (const v1::ToolCalls& each : calls) {
    if (!StakeOf(each).removed()) continue;
    int64_t& sum = sums[host][ReportedTool::Of(each)];
    sum = SaturatingAdd(sum, sign * each.calls());
  }
}

void GateTally::AddUse(const v1::RevisionRow& row, int64_t sign, std::span<int64_t> use) {
  // A 0.1.0 agent reports no calls here, so its conversations thin out both sides alike.
  use[0] += sign * row.conversations();
  for (const v1::ToolCalls& each : row.calling_conversations()) {
    if (StakeOf(each).deferred()) use[1] += sign * each.calls();
  }
}

std::vector<int64_t> GateTally::HostsToName() const {
  std::set<int64_t> hosts = newly_harmed_;
  for (const CallsByHost* calls : {&calls_, &old_calls_}) {
    for (const auto& [host, tools] : *calls) hosts.insert(host);
  }
  return {hosts.begin(), hosts.end()};
}

void GateTally::NameHarmedHosts(std::span<const server::Host> hosts) {
  v1::StepSums& step = *sums_.mutable_step();
  std::vector<std::string> names(step.harmed_names().begin(), step.harmed_names().end());
  for (const server::Host& host : hosts) {
    if (newly_harmed_.contains(host.number)) names.push_back(host.name);
  }
  std::ranges::sort(names);
  names.resize(std::min<size_t>(names.size(), kMaxHarmedNames));
  step.mutable_harmed_names()->Assign(names.begin(), names.end());

  auto& harmed = *step.mutable_harmed_hosts();
  const int known = harmed.size();
  for (const int64_t host : std::exchange(newly_harmed_, {})) harmed.Add(host);
  std::inplace_merge(harmed.begin(), harmed.begin() + known, harmed.end());
}

void GateTally::FinishCalls(std::span<const server::Host> hosts, v1::GateFigures& figures) {
  // A call can stand in the rows of both revisions.
  CallsByHost all = calls_;
  for (const auto& [host, tools] : old_calls_) all[host].insert(tools.begin(), tools.end());
  std::map<std::string, v1::GateCalls> by_tool;
  for (const server::Host& host : hosts) {
    const auto called = all.find(host.number);
    if (called == all.end()) continue;
    for (const auto& [tool, count] : called->second) {
      if (!impact_.Takes(Action::kRemove, tool, host.labels, host.labels)) continue;
      v1::GateCalls& calls = by_tool[tool.name];
      calls.set_tool(tool.name);
      calls.set_calls(SaturatingAdd(calls.calls(), count));
      if (calls.hosts().empty() || *calls.hosts().rbegin() != host.name) calls.add_hosts(host.name);
    }
  }
  for (auto& [tool, calls] : by_tool) *figures.add_calls() = std::move(calls);
}

// The dispersion is the hosts' squared distances from their side's rate, over what independent
// calls would give.
void GateTally::FinishUse(absl::FunctionRef<bool(int64_t host)> is_target,
                          v1::GateFigures& figures) const {
  const auto new_side = [&](const auto& visit) {
    new_use_.ForEach([&](int64_t, std::span<const int64_t> use) { visit(use[0], use[1]); });
  };
  const auto old_side = [&](const auto& visit) {
    old_use_.ForEach([&](int64_t host, std::span<const int64_t> use) {
      const bool totals = !rollout_.has_before() && is_target(host);
      visit(use[0] + (totals ? use[kUseWidth] : 0), use[1] + (totals ? use[kUseWidth + 1] : 0));
    });
  };
  const double squares =
      SumUse(new_side, *figures.mutable_new_use()) + SumUse(old_side, *figures.mutable_old_use());
  double expected = 0;
  for (const v1::GateUse* side : {&figures.new_use(), &figures.old_use()}) {
    if (side->conversations() > 0) expected += static_cast<double>(side->calls());
  }
  figures.set_dispersion(expected > 0 ? std::max(squares / expected, 1.0) : 1);
}

v1::GateFigures GateTally::Finish(std::span<const server::Host> hosts,
                                  absl::FunctionRef<bool(int64_t host)> is_target) {
  NameHarmedHosts(hosts);
  const v1::StepSums& step = sums_.step();
  v1::GateFigures figures;
  *figures.mutable_new_revision() = step.new_revision();
  v1::GateGroup& control = *figures.mutable_old_revision() = step.old_revision();
  totals_.ForEach([&](int64_t host, std::span<const int64_t> outcomes) {
    if (is_target(host)) AddOutcomes(outcomes, 1, control);
  });
  ClampToZero(control);
  figures.set_observed_conversations(step.observed_conversations());
  *figures.mutable_harmed_hosts() = step.harmed_names();
  figures.set_harmed_host_count(step.harmed_hosts_size());

  AddLevers(sums_.rollout().enforced(), figures);
  // Projections stand in for real figures only until there are some.
  if (sums_.enforced().since() == kNever) AddLevers(sums_.rollout().observed(), figures);
  FinishCalls(hosts, figures);
  FinishUse(is_target, figures);
  return figures;
}

const v1::GateSums& GateTally::Sums() {
  WriteCalls(calls_, *sums_.mutable_rollout()->mutable_calls());
  WriteCalls(old_calls_, *sums_.mutable_rollout()->mutable_old_calls());
  for (HostTable* table : {&new_use_, &old_use_, &totals_}) table->Sort();
  return sums_;
}

}  // namespace secateur::rollout
