#include "server/rollout/gate_tally.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/ledger/counts.h"
#include "server/rollout/plan/machine.h"

namespace secateur::rollout {
namespace {

using ledger::SaturatingAdd;
using rules::Action;
using tools::ReportedTool;

int64_t MinuteOf(const google::protobuf::Timestamp& time) { return time.seconds() / 60 * 60; }

int64_t FirstEnforcedMinute(const v1::Rollout& rollout, const Schedule& schedule) {
  for (int i = 0; i < rollout.step_times_size(); ++i) {
    const Cohort cohort{.begun = std::span(schedule.steps).first(i + 1)};
    if (cohort.EnforcesAnywhere()) return MinuteOf(rollout.step_times(i));
  }
  return INT64_MAX;
}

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

// Each row is one host's minute, and counts as one draw.
void Add(v1::GateBalance& balance, int64_t avoided, int64_t added) {
  balance.set_avoided_micros(SaturatingAdd(balance.avoided_micros(), avoided));
  balance.set_added_micros(SaturatingAdd(balance.added_micros(), added));
  balance.set_error_micros(std::hypot(balance.error_micros(),
                                      static_cast<double>(avoided) - static_cast<double>(added)));
}

}  // namespace

GateTally::GateTally(const v1::Rollout& rollout, const Schedule& schedule,
                     const tools::FleetLists& fleet)
    : rollout_(rollout),
      impact_(fleet, std::array{rules::Change{rollout.before(), rollout.after()}}),
      step_minute_(MinuteOf(rollout.bake_start_time())),
      enforced_minute_(FirstEnforcedMinute(rollout, schedule)),
      observes_(CohortOf(rollout, schedule).Observes()) {}

void GateTally::AddListRow(int64_t host, const v1::RevisionRow& row) {
  if (std::ranges::count(rollout_.revisions(), row.revision()) == 0) {
    if (!rollout_.has_before()) return;
    AddToControl(host, row, 1);
    // A list that is narrowed stops keeping tools for requests which then have no row of the new
    // revision to show it.
    if (observes_ && !rollout_.before().keep().empty())
      AddCalls(row.calling_conversations(), host, old_calls_);
    return;
  }
  AddCalls(row.removed_tool_calls(), host, calls_);
  // Projections stand in for real figures only until there are some.
  if (!row.observed() || enforced_minute_ == INT64_MAX) {
    figures_.set_loads(SaturatingAdd(figures_.loads(), row.loads()));
    Add(*figures_.mutable_deferral(), row.defer_avoided_micros(), row.load_micros());
    Add(*figures_.mutable_cache(), row.cache_avoided_micros(), row.cache_added_micros());
  }
  const bool in_step = row.minute() >= step_minute_;
  if (row.observed()) {
    if (in_step) {
      figures_.set_observed_conversations(figures_.observed_conversations() + row.conversations());
    }
    return;
  }
  if (!rollout_.has_before()) AddToControl(host, row, -1);
  AddUse(row, 1, new_use_[host]);
  if (!in_step) return;
  Add(*figures_.mutable_new_revision(), row);
  if (row.harmed_conversations() > 0) harmed_hosts_.insert(host);
}

GateTally::Stake GateTally::StakeOf(const v1::ToolCalls& calls) {
  key_.assign(calls.client()).append(1, '\n').append(calls.tool());
  if (calls.has_tool_namespace()) key_.append(1, '\n').append(calls.tool_namespace());
  const auto [known, added] = stakes_.try_emplace(key_);
  if (added) {
    const ReportedTool tool = ReportedTool::Of(calls);
    known->second = {impact_.MayTake(Action::kRemove, tool), impact_.MayTake(Action::kDefer, tool)};
  }
  return known->second;
}

void GateTally::AddCalls(const google::protobuf::RepeatedPtrField<v1::ToolCalls>& calls,
                         int64_t host, CallsByHost& sums) {
  for (const v1::ToolCalls& each : calls) {
    if (!StakeOf(each).removed) continue;
    int64_t& sum = sums[host][ReportedTool::Of(each)];
    sum = SaturatingAdd(sum, each.calls());
  }
}

void GateTally::AddHostTotal(int64_t host, const v1::RevisionRow& row) {
  AddToControl(host, row, 1);
}

void GateTally::AddToControl(int64_t host, const v1::RevisionRow& row, int64_t sign) {
  if (row.minute() >= step_minute_) Add(*figures_.mutable_old_revision(), row, sign);
  if (row.minute() >= enforced_minute_) AddUse(row, sign, old_use_[host]);
}

void GateTally::AddUse(const v1::RevisionRow& row, int64_t sign, Use& use) {
  if (rollout_.after().defer().empty()) return;
  // A 0.1.0 agent reports no calls here, so its conversations thin out both sides alike.
  use.conversations += sign * row.conversations();
  for (const v1::ToolCalls& each : row.calling_conversations()) {
    if (StakeOf(each).deferred) use.calls += sign * each.calls();
  }
}

// The dispersion is the hosts' squared distances from their side's rate, over what independent
// calls would give.
void GateTally::SumUse() {
  double squares = 0;
  double expected = 0;
  for (const auto& [hosts, sum] : {std::pair(&new_use_, figures_.mutable_new_use()),
                                   std::pair(&old_use_, figures_.mutable_old_use())}) {
    for (const auto& [host, use] : *hosts) {
      sum->set_conversations(sum->conversations() + std::max<int64_t>(use.conversations, 0));
      sum->set_calls(sum->calls() + std::max<int64_t>(use.calls, 0));
      if (use.conversations <= 0) continue;
      sum->set_hosts(sum->hosts() + 1);
      if (use.calls > 0) sum->set_calling_hosts(sum->calling_hosts() + 1);
    }
    if (sum->conversations() == 0) continue;
    const double rate =
        static_cast<double>(sum->calls()) / static_cast<double>(sum->conversations());
    for (const auto& [host, use] : *hosts) {
      const double due = rate * static_cast<double>(use.conversations);
      squares += std::pow(static_cast<double>(use.calls) - due, 2);
    }
    expected += static_cast<double>(sum->calls());
  }
  figures_.set_dispersion(expected > 0 ? std::max(squares / expected, 1.0) : 1);
}

void GateTally::AddRemovedCalls(std::span<const server::Host> hosts) {
  // A call can stand in the rows of both revisions.
  for (const auto& [host, tools] : old_calls_) {
    for (const auto& [tool, count] : tools) calls_[host].try_emplace(tool, count);
  }
  std::map<std::string, v1::GateCalls> by_tool;
  for (const server::Host& host : hosts) {
    const auto called = calls_.find(host.number);
    if (called == calls_.end()) continue;
    for (const auto& [tool, count] : called->second) {
      if (!impact_.Takes(Action::kRemove, tool, host.labels, host.labels)) continue;
      v1::GateCalls& calls = by_tool[tool.name];
      calls.set_tool(tool.name);
      calls.set_calls(SaturatingAdd(calls.calls(), count));
      if (calls.hosts().empty() || *calls.hosts().rbegin() != host.name) calls.add_hosts(host.name);
    }
  }
  for (auto& [tool, calls] : by_tool) *figures_.add_calls() = std::move(calls);
}

v1::GateFigures GateTally::Finish(std::span<const server::Host> hosts) {
  ClampToZero(*figures_.mutable_old_revision());
  for (const server::Host& host : hosts) {
    if (harmed_hosts_.contains(host.number)) figures_.add_harmed_hosts(host.name);
  }
  AddRemovedCalls(hosts);
  SumUse();
  return std::move(figures_);
}

}  // namespace secateur::rollout
