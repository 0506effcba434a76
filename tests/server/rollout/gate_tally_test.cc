// The gates for `defer` and `cache`, from the agents' rows to the verdict.

#include "server/rollout/gate_tally.h"

#include <random>

#include "server/rollout/plan/machine.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using testing::FromText;
using ::testing::HasSubstr;

class SavingGatesTest : public FleetTest {
 protected:
  SavingGatesTest() {
    AddHosts(20, {{"ring", "canary"}});
    AddHosts(20);
    EXPECT_OK(Set("also_remove: 'Old'"));
  }

  void Begin(const std::string& patch) {
    ASSERT_OK(Start(patch, "steps: ['ring=canary:1h', '100%']"));
  }

  // Each host has 100 conversations, `calls` of which call Workflow.
  void Traffic(bool changed, int calls, const std::string& more = "") {
    Report({hosts_.begin() + (changed ? 0 : 20), hosts_.begin() + (changed ? 20 : 40)},
           fmt::format("revisions {{ list: 'l' revision: {} conversations: 100 {} "
                       "calling_conversations {{ tool: 'Read' calls: 100 }} "
                       "calling_conversations {{ tool: 'Workflow' calls: {} }} }}",
                       changed ? 2 : 1, more, calls));
  }
};

TEST_F(SavingGatesTest, CallsToADeferredToolAreNoFailure) {
  Saw(hosts_, "Workflow", "calls: 5");
  Begin("also_defer: 'Workflow'");
  Traffic(
      true, 5,
      "removed_tool_calls { tool: 'Workflow' calls: 5 } defer_avoided_micros: 9 load_micros: 5");
  Traffic(false, 5);
  EXPECT_EQ(Status().deferral_test(), v1::DEFERRAL_TEST_PASSING);
  Pass(absl::Hours(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_DONE);
}

TEST_F(SavingGatesTest, AModelThatStopsCallingRollsTheChangeBack) {
  Begin("also_defer: 'Workflow'");
  Traffic(true, 0);
  Traffic(false, 5);
  Pass(absl::Hours(1));
  EXPECT_THAT(Status().rollout().reason(),
              HasSubstr("called 0 times in 2,000 conversations on the new revision, against 100"));
}

TEST_F(SavingGatesTest, TooFewCallsAreSaidToBeNotTested) {
  Begin("also_defer: 'Workflow'");
  Traffic(true, 0);
  Traffic(false, 0);
  EXPECT_EQ(Status().deferral_test(), v1::DEFERRAL_TEST_NOT_TESTED);
  Pass(absl::Hours(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_DONE);
}

TEST_F(SavingGatesTest, LoadsOrPingsThatCostMoreThanTheySaveRollItBack) {
  Begin("also_defer: 'Workflow'");
  Traffic(true, 5, "defer_avoided_micros: 1000 load_micros: 3000");
  Pass(absl::Minutes(30));
  EXPECT_EQ(Status().gate_result(), v1::GATE_RESULT_INCONCLUSIVE);
  Pass(absl::Minutes(30));
  EXPECT_EQ(Status().rollout().reason(), "deferring cost $0.0600 and saved $0.0200");

  ASSERT_OK(Start("cache { names: 'keep-warm' }", "steps: ['observe:1h', '100%']"));
  Report(hosts_, R"(revisions { list: 'l' revision: 3 observed: true conversations: 9
                                cache_avoided_micros: 10 cache_added_micros: 510 })");
  Pass(absl::Hours(1));
  EXPECT_THAT(Status().rollout().reason(), HasSubstr("`cache` cost $0.0204"));
}

// Of 200 fleets of 300 hosts, in which a tenth of the hosts make nearly all the calls.
int RolledBack(double kept_share_of_calls) {
  const auto rollout = FromText<v1::Rollout>(R"(
      list: 'l' state: ROLLOUT_STATE_RUNNING plan { steps: ['25%:1h', '100%'] } step_times {}
      before { name: 'l' revision: 1 } after { name: 'l' revision: 2 defer: 'T' } revisions: 2)");
  const Schedule schedule = ParseSchedule(rollout.plan()).value();
  const tools::FleetLists fleet;
  int count = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    GateTally tally(rollout, schedule, fleet);
    auto row = FromText<v1::RevisionRow>(
        "list: 'l' conversations: 100 calling_conversations { tool: 'T' client: 'codex' }");
    for (int host = 0; host < 300; ++host) {
      const bool changed = host < 75;
      const double rate = (random() % 10 == 0 ? 0.4 : 0.01) * (changed ? kept_share_of_calls : 1);
      row.set_revision(changed ? 2 : 1);
      row.mutable_calling_conversations(0)->set_calls(
          std::binomial_distribution(100, rate)(random));
      tally.AddRow(host, row);
    }
    const Decision decision = Decide(rollout, schedule, absl::FromUnixSeconds(3600),
                                     tally.Finish({}, [](int64_t) { return true; }));
    count += decision.action == Decision::Action::kRollBack ? 1 : 0;
  }
  fmt::print("with {} of the calls: rolled back in {} of 200\n", kept_share_of_calls, count);
  return count;
}

TEST(DeferralGateTest, IsNotFooledByAFewHostsThatMakeMostCalls) {
  EXPECT_EQ(RolledBack(1), 0);
  EXPECT_GT(RolledBack(0), 190);
}

}  // namespace
}  // namespace secateur::rollout
