#include "cli/lists/rollout_text.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/protos/enum_words.h"
#include "common/protos/schema.h"
#include "server/rollout/plan/machine.h"

namespace secateur::cli {
namespace {

using rollout::NameSome;
using Names = google::protobuf::RepeatedPtrField<std::string>;

constexpr int kHostsNamed = 20;

std::string When(const v1::Rollout& rollout, const google::protobuf::Timestamp& time) {
  return rollout::FormatLocal(rpc::ToTime(time),
                              ledger::ParseZone(rollout.plan().tz()).value_or(absl::UTCTimeZone()));
}

std::string StateOf(const v1::RolloutStatus& status) {
  const v1::Rollout& rollout = status.rollout();
  const std::string paused = rollout.paused() ? "paused, " : "";
  switch (rollout.state()) {
    case v1::ROLLOUT_STATE_QUEUED:
      return paused + "queued";
    case v1::ROLLOUT_STATE_SCHEDULED:
      return paused + "scheduled";
    case v1::ROLLOUT_STATE_RUNNING:
      return fmt::format("{}, step {} of {}", rollout.paused() ? "paused" : "running",
                         rollout.step_times_size(), status.steps_size());
    case v1::ROLLOUT_STATE_DONE:
      return "done";
    case v1::ROLLOUT_STATE_ROLLED_BACK:
      return "rolled back";
    default:
      return "cancelled";
  }
}

bool AwaitsApproval(const v1::RolloutStatus& status) {
  const int begun = status.rollout().step_times_size();
  return status.rollout().state() == v1::ROLLOUT_STATE_RUNNING &&
         EqualsIgnoringCase(status.steps(begun - 1).step(), "approve");
}

std::string Timetable(const v1::RolloutStatus& status) {
  const v1::Rollout& rollout = status.rollout();
  const bool queued = rollout.state() == v1::ROLLOUT_STATE_QUEUED;
  Table table({{""}, {"STEP"}, {queued ? "NOT BEFORE" : "BEGINS"}, {"HOSTS", Table::kNumber}});
  int number = 0;
  for (const v1::RolloutStep& step : status.steps()) {
    const bool current =
        ++number == rollout.step_times_size() && rollout.state() == v1::ROLLOUT_STATE_RUNNING;
    const char* untimed = rollout::IsFinished(rollout) ? "never" : "after approval";
    table.AddRow(
        {current ? ">" : "", step.step(), step.has_time() ? When(rollout, step.time()) : untimed,
         step.begun() || !rollout::IsFinished(rollout) ? Thousands(step.host_count()) : ""});
  }
  return table.Text();
}

// Who each step adds. The last takes whoever is left, so there a few names are enough.
std::string Cohorts(const v1::RolloutStatus& status) {
  std::string text;
  std::set<std::string> earlier;
  for (const v1::RolloutStep& step : status.steps()) {
    if (EqualsIgnoringCase(SplitList(step.step(), ':').front(), "observe")) continue;
    Names added;
    for (const std::string& host : step.hosts()) {
      if (earlier.insert(host).second) *added.Add() = host;
    }
    if (added.empty()) continue;
    const bool last = &step == &*status.steps().rbegin();
    text += fmt::format("  {} adds {}\n", Printable(step.step()),
                        Printable(NameSome(added, last ? kHostsNamed : added.size())));
  }
  return text.empty() ? text : "\n" + text;
}

std::string Describe(const v1::GateGroup& group) {
  return fmt::format("{}, {} rejected, {} fell back",
                     Counted(group.conversations(), "conversation"), Thousands(group.rejected()),
                     Thousands(group.fallbacks()));
}

std::string Gate(const v1::RolloutStatus& status) {
  if (status.gate_reason().empty()) return status.gate();
  return fmt::format("{} ({})", status.gate(), status.gate_reason());
}

std::string Describe(const v1::GateBalance& balance) {
  return fmt::format("saved {} and cost {}", Dollars(balance.avoided_micros()),
                     Dollars(balance.added_micros()));
}

void AddDeferralAndCache(const v1::RolloutStatus& status, Table& table) {
  const v1::GateFigures& figures = status.figures();
  if (status.deferral_test() != v1::DEFERRAL_TEST_UNSPECIFIED) {
    table.AddRow(
        {"  deferred tools",
         fmt::format("{}: called {} in {}, and on the old revision {} in {}",
                     EnumWords(v1::DeferralTest_Name(status.deferral_test()), "DEFERRAL_TEST_"),
                     Counted(figures.new_use().calls(), "time"),
                     Counted(figures.new_use().conversations(), "conversation"),
                     Thousands(figures.old_use().calls()),
                     Thousands(figures.old_use().conversations()))});
    table.AddRow({"  deferring",
                  Describe(figures.deferral()) + ", with " + Counted(figures.loads(), "load")});
  }
  if (!status.rollout().after().cache().empty())
    table.AddRow({"  cache", Describe(figures.cache())});
}

void AddFigures(const v1::RolloutStatus& status, Table& table) {
  table.AddRow({"hosts", fmt::format("{} of {} converged", Thousands(status.converged_hosts()),
                                     Thousands(status.hosts()))});
  if (!status.gate().empty()) {
    const v1::GateFigures& figures = status.figures();
    table.AddRow({"gate", Gate(status)});
    table.AddRow({"  new revision", Describe(figures.new_revision())});
    table.AddRow({"  old revision", Describe(figures.old_revision())});
    table.AddRow({"  observed", Counted(figures.observed_conversations(), "conversation")});
    if (figures.calls().empty()) table.AddRow({"  calls", "none to a tool that it removes"});
    for (const v1::GateCalls& each : figures.calls()) {
      table.AddRow({"  calls", fmt::format("{} to {} on {}", Thousands(each.calls()), each.tool(),
                                           NameSome(each.hosts(), kHostsNamed))});
    }
    AddDeferralAndCache(status, table);
  }
  table.AddRow(
      {"saved so far", fmt::format("{} net, and {} more projected", Dollars(status.net_micros()),
                                   ProjectedDollars(status.projected_micros()))});
  table.AddRow({"a month", ProjectedDollars(status.projected_monthly_micros()) +
                               " by this list on all its hosts, at the rate so far"});
}

}  // namespace

std::string DescribeRollout(const v1::RolloutStatus& status) {
  const v1::Rollout& rollout = status.rollout();
  std::string text = rollout.id() == 0
                         ? fmt::format("list {}: a dry run, so nothing is stored\n", rollout.list())
                         : fmt::format("rollout {} of list {}: {}\n", rollout.id(), rollout.list(),
                                       StateOf(status));
  for (const std::string& line : status.change()) text += "  " + Printable(line) + "\n";
  text += "\n" + Timetable(status);
  if (rollout.id() == 0) text += Cohorts(status);

  Table table({{""}, {""}});
  if (!rollout.plan().window().empty()) table.AddRow({"window", rollout.plan().window()});
  if (rollout.state() == v1::ROLLOUT_STATE_RUNNING) AddFigures(status, table);
  if (!status.waiting_for().empty()) table.AddRow({"waiting for", status.waiting_for()});
  if (status.has_next_step_time() && rollout.state() != v1::ROLLOUT_STATE_QUEUED) {
    table.AddRow({"next step", When(rollout, status.next_step_time()) + " at the earliest"});
  }
  if (AwaitsApproval(status)) {
    table.AddRow({"to approve", fmt::format("secateur rollout promote --id {} --if-step {}",
                                            rollout.id(), rollout.step_times_size())});
  }
  if (rollout::IsFinished(rollout)) {
    table.AddRow({StateOf(status), When(rollout, rollout.end_time())});
  }
  if (rollout.state() > v1::ROLLOUT_STATE_DONE) {
    table.AddRow({"because", rollout.reason()});
    table.AddRow({"to try again", fmt::format("secateur rollout resume {}", rollout.id())});
  }
  return text + "\n" + table.Text("  ");
}

std::string DescribeRollouts(const v1::ListRolloutsResponse& response) {
  if (response.rollouts().empty()) return "No rollouts. `secateur rollout start` schedules one.\n";
  std::vector<std::string> parts;
  Table earlier({{"EARLIER", Table::kNumber}, {"LIST"}, {"ENDED"}, {"STATE"}, {"CHANGE"}});
  int finished = 0;
  for (const v1::RolloutStatus& status : response.rollouts()) {
    const v1::Rollout& rollout = status.rollout();
    if (!rollout::IsFinished(rollout) || ++finished == 1) {
      parts.push_back(DescribeRollout(status));
    } else {
      earlier.AddRow({std::to_string(rollout.id()), rollout.list(),
                      When(rollout, rollout.end_time()), StateOf(status),
                      NameSome(status.change(), 3)});
    }
  }
  if (finished > 1) parts.push_back(earlier.Text());
  return Join(parts, "\n");
}

}  // namespace secateur::cli
