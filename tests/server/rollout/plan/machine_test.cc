#include "server/rollout/plan/machine.h"

#include <random>
#include <set>

#include "common/ledger/times.h"
#include "common/protos/schema.h"
#include "tests/support/status.h"

namespace secateur::rollout {
namespace {

using Action = Decision::Action;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Schedule ScheduleOf(const char* steps, const char* window = "") {
  v1::RolloutPlan plan;
  plan.set_tz("Europe/Berlin");
  plan.set_window(window);
  for (const std::string& step : SplitSteps(steps)) plan.add_steps(step);
  return ParseSchedule(plan).value();
}

v1::Rollout Scheduled(absl::Time start = absl::UnixEpoch()) {
  v1::Rollout rollout;
  rollout.set_list("laptops");
  rollout.set_state(v1::ROLLOUT_STATE_SCHEDULED);
  *rollout.mutable_start_time() = rpc::ToTimestamp(start);
  return rollout;
}

std::vector<Member> Members(int count) {
  std::vector<Member> members;
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("host-{}", i);
    members.push_back({name, name, {{"ring", i < 3 ? "canary" : "rest"}}, true});
  }
  return members;
}

TEST(MachineTest, EachStepContainsTheLastAndNoneIsEmpty) {
  const Schedule schedule = ScheduleOf("0.1%,ring=canary,5%,50%,100%");
  for (const int count : {1, 3, 20, 1000}) {
    std::set<std::string> earlier;
    const auto steps = Timetable(Scheduled(), schedule, Members(count), absl::UnixEpoch());
    for (const v1::RolloutStep& step : steps) {
      const std::set<std::string> hosts(step.hosts().begin(), step.hosts().end());
      EXPECT_TRUE(std::ranges::includes(hosts, earlier));
      earlier = hosts;
    }
    EXPECT_EQ(steps.front().host_count(), 1);
    EXPECT_EQ(steps.back().host_count(), count);
  }
}

TEST(MachineTest, ASmallStepReachesAHostThatIsAwake) {
  std::vector<Member> members = Members(20);
  for (Member& member : members) member.connected = member.name == "host-7";
  EXPECT_LT(RankOf("laptops", "host-7"), RankLimit("laptops", 5, members));
}

TEST(MachineTest, PredictsTimesUpToAnApproval) {
  const Schedule schedule = ScheduleOf("observe:24h,5%:8h,approve,100%", "Mon-Thu 09:00-16:00");
  const absl::Time start = *ledger::ParseInstant("2027-03-25 09:00", schedule.zone);
  std::vector<std::string> times;
  for (const auto& step : Timetable(Scheduled(start), schedule, {}, start - absl::Hours(1))) {
    times.push_back(step.has_time() ? FormatLocal(rpc::ToTime(step.time()), schedule.zone) : "");
  }
  EXPECT_THAT(times, ElementsAre("Thu 2027-03-25 09:00 CET", "Mon 2027-03-29 09:00 CEST",
                                 "Mon 2027-03-29 17:00 CEST", ""));
}

struct Traffic {
  // Conversations an hour on the whole fleet, and the share of them that have trouble anyway.
  int conversations = 1000;
  double background = 0.02;
  // The further share on the new revision.
  double harm = 0;
  // Hours in which the provider rejects nearly all, on either revision.
  int outage_from = -1;
  int outage_to = -1;
};

// Asks the machine every three minutes, as the traffic comes in. Returns the rollout once it has
// ended or begun `steps` steps.
v1::Rollout Simulate(const Schedule& schedule, const Traffic& traffic, int steps, uint64_t seed) {
  constexpr int kTicksAnHour = 20;
  std::mt19937_64 random(seed);
  v1::Rollout rollout = Scheduled();
  v1::GateFigures figures;
  for (int tick = 0; tick < kTicksAnHour * 24 * 30 && !IsFinished(rollout); ++tick) {
    const absl::Time now = absl::UnixEpoch() + absl::Minutes(3 * tick);
    const Action action = Decide(rollout, schedule, now, figures).action;
    if (action == Action::kRollBack) rollout.set_state(v1::ROLLOUT_STATE_ROLLED_BACK);
    if (action == Action::kAdvance) {
      Advance(rollout, schedule, {}, now);
      if (rollout.step_times_size() == steps) break;
      figures.Clear();
    }
    const bool outage =
        tick / kTicksAnHour >= traffic.outage_from && tick / kTicksAnHour < traffic.outage_to;
    const double background = outage ? 0.9 : traffic.background;
    const auto book = [&](v1::GateGroup& group, int count, double rate) {
      group.set_conversations(group.conversations() + count);
      group.set_harmed(group.harmed() + std::binomial_distribution(count, rate)(random));
      group.set_rejected(group.harmed());
    };
    const int all = traffic.conversations / kTicksAnHour;
    const double percent = schedule.steps[rollout.step_times_size() - 1].percent;
    const int changed = std::binomial_distribution(all, percent / 100)(random);
    book(*figures.mutable_new_revision(), changed, background + (1 - background) * traffic.harm);
    book(*figures.mutable_old_revision(), all - changed, background);
    figures.set_observed_conversations(figures.observed_conversations() + all - changed);
  }
  return rollout;
}

int CountRuns(v1::RolloutState state, const char* steps, const Traffic& traffic, int stop_at = -1) {
  const Schedule schedule = ScheduleOf(steps);
  int count = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    count += Simulate(schedule, traffic, stop_at, seed).state() == state ? 1 : 0;
  }
  fmt::print("{} at {} an hour, harm {}: {} in {} of 1,000 runs\n", steps, traffic.conversations,
             traffic.harm, v1::RolloutState_Name(state), count);
  return count;
}

constexpr const char* kSteps = "observe:24h,5%:4h,25%:24h,100%";

TEST(GateTest, LetsAHarmlessChangeThrough) {
  EXPECT_GT(CountRuns(v1::ROLLOUT_STATE_DONE, kSteps, {}), 990);
  EXPECT_GT(CountRuns(v1::ROLLOUT_STATE_DONE, kSteps, {.conversations = 80}), 990);
}

TEST(GateTest, AnOutageOnBothRevisionsIsNoFailure) {
  EXPECT_GT(CountRuns(v1::ROLLOUT_STATE_DONE, kSteps, {.outage_from = 25, .outage_to = 28}), 990);
}

TEST(GateTest, StopsAChangeThatHarmsATenthOf200Conversations) {
  const auto state = v1::ROLLOUT_STATE_ROLLED_BACK;
  EXPECT_GT(CountRuns(state, "5%:1h,100%", {.conversations = 4000, .harm = 0.1}, 2), 990);
  EXPECT_GT(CountRuns(state, "50%:1h,100%", {.conversations = 400, .harm = 0.1}, 2), 990);
}

TEST(GateTest, StopsAtAnyCallWhileObserving) {
  const Schedule schedule = ScheduleOf(kSteps);
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    std::mt19937_64 random(seed);
    v1::Rollout rollout = Scheduled();
    Advance(rollout, schedule, {}, absl::UnixEpoch());
    rollout.set_paused(random() % 2 == 0);
    v1::GateFigures figures;
    figures.set_observed_conversations(static_cast<int64_t>(random() % 100'000));
    v1::GateCalls& calls = *figures.add_calls();
    calls.set_tool("Workflow");
    calls.set_calls(1);
    calls.add_hosts("host-3");
    const absl::Time now = absl::UnixEpoch() + absl::Minutes(random() % 3000);
    const Decision decision = Decide(rollout, schedule, now, figures);
    ASSERT_EQ(decision.action, Action::kRollBack);
    ASSERT_EQ(decision.reason, "Workflow was called once on host-3");
  }
}

TEST(GateTest, WithoutAControlOnlyFallbacksFailAChange) {
  v1::GateFigures figures;
  v1::GateGroup& group = *figures.mutable_new_revision();
  const auto judge = [&] { return JudgeGate(figures, {}, {.enforced = true, .due = true}); };
  group.set_conversations(49);
  EXPECT_EQ(judge().reason, "too little traffic: 49 of the 50 conversations needed");
  group.set_conversations(60);
  EXPECT_EQ(judge().result, v1::GATE_RESULT_PASSING);
  group.set_harmed(60);
  EXPECT_THAT(judge().reason, HasSubstr("may be chance or an outage"));
  group.set_fallbacks(10);
  EXPECT_EQ(judge().result, v1::GATE_RESULT_FAILED);
}

}  // namespace
}  // namespace secateur::rollout
