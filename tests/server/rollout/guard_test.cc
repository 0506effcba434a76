#include "server/lists/guard.h"

#include "secateur/v1/admin_hosts.pb.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class GuardTest : public FleetTest {
 protected:
  GuardTest() {
    AddHosts(1, {{"team", "research"}});
    AddHosts(1, {{"team", "web"}});
  }

  absl::StatusOr<v1::SetListResponse> SetList(const std::string& patch,
                                              const std::string& options = "") {
    return Ask<v1::SetListResponse, v1::SetListRequest>("patch {" + patch + "} options {" +
                                                        options + "}");
  }

  v1::Plan Diff(const std::string& lists) {
    return Ask<v1::DiffResponse, v1::DiffRequest>("declaration { has_lists: true " + lists + "}")
        .value()
        .plan();
  }

  absl::Status Apply(const std::string& lists) {
    return Ask<v1::ApplyResponse, v1::ApplyRequest>("declaration { has_lists: true " + lists + "}")
        .status();
  }
};

TEST_F(GuardTest, ACallRollsBackARolloutThatDropsTheKeepAgainstAnotherList) {
  ASSERT_OK(SetList("name: 'all' also_remove: 'Workflow'"));
  ASSERT_OK(Set("also_keep: 'Workflow'"));
  ASSERT_OK(Start("keep {}", "steps: ['observe:1h', '100%']"));
  Report({hosts_[0]}, R"(revisions { list: 'l' revision: 2 observed: true
      removed_tool_calls { tool: 'Read' calls: 9 client: 'claude-code' tool_namespace: '' }
      removed_tool_calls { tool: 'Workflow' calls: 1 client: 'claude-code' tool_namespace: '' } })");
  Pass(absl::Minutes(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_ROLLED_BACK);
  EXPECT_EQ(Status().rollout().reason(), "Workflow was called once on host-0");
}

TEST_F(GuardTest, ACallDoesNotCountWhereAnotherListKeepsTheTool) {
  ASSERT_OK(SetList("name: 'research' hosts: 'team=research' also_keep: 'Workflow'"));
  ASSERT_OK(Start("also_remove: 'Workflow'", "steps: ['observe:1h', '100%']"));
  Report({hosts_[0]}, R"(revisions { list: 'l' revision: 1 observed: true
                                     removed_tool_calls { tool: 'Workflow' calls: 1 } })");
  Pass(absl::Minutes(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_RUNNING);
}

TEST_F(GuardTest, AKeepOfTheShortNameSparesOnlyAToolThatIsKnownToHaveANamespace) {
  ASSERT_OK(Set("also_keep: 'search'"));
  const auto called = [&](const std::string& server, const std::string& space) {
    Report({hosts_[0]},
           fmt::format("tools {{ client: 'openai-sdk' tool: 'mcp__{}__search' {} calls: 1 }}",
                       server, space));
    return Set(fmt::format("also_remove: 'mcp__{}__*'", server));
  };
  EXPECT_THAT(ErrorOf(called("notion", "tool_namespace: ''")), HasSubstr("--force"));
  EXPECT_THAT(ErrorOf(called("old_agent", "")), HasSubstr("--force"));
  EXPECT_OK(called("linear", "tool_namespace: 'mcp__linear'"));
}

TEST_F(GuardTest, KnowsANameThatIsNotAsciiAndDoubtsOneThatAnOldAgentSpoiled) {
  Saw({hosts_[0]}, "größe", "calls: 1");
  Report({hosts_[1]}, "tools { client: 'other' tool: 'l??nge' calls: 1 }");
  EXPECT_THAT(ErrorOf(Set("also_remove: 'größe'")), HasSubstr("größe (once on host-0)"));
  EXPECT_THAT(ErrorOf(Set("also_remove: 'länge'")), HasSubstr("once on host-1"));
  EXPECT_OK(Set("also_remove: 'Workflow'"));
  Report({hosts_[1]}, "tools { client: 'other' tool: '(other)' calls: 1 }");
  EXPECT_THAT(ErrorOf(Set("also_remove: 'Cron'")), HasSubstr("(other) (once on host-1)"));
}

TEST_F(GuardTest, ACallWhileARolloutWaitsHoldsItUntilSomeoneForcesIt) {
  ASSERT_OK(Start("also_remove: 'Workflow'", "at: '+20s'"));
  Saw({hosts_[0]}, "Workflow", "calls: 1");
  Pass(absl::Minutes(1));
  EXPECT_THAT(Removing("Workflow"), IsEmpty());
  EXPECT_TRUE(Status().rollout().needs_force());
  EXPECT_THAT(Status().waiting_for(),
              AllOf(HasSubstr("resume --force"), HasSubstr("once on host-0")));
  EXPECT_THAT(ErrorOf(Steer("RESUME")), HasSubstr("--force"));
  EXPECT_THAT(ErrorOf(Steer("PROMOTE")), HasSubstr("--force"));
  ASSERT_OK(Steer("RESUME force: true"));
  Pass(absl::Seconds(1));
  EXPECT_THAT(Removing("Workflow"), SizeIs(2));
}

TEST_F(GuardTest, ForceCoversOnlyTheCallsThatWereKnownAndEachStepLooksAgain) {
  Saw({hosts_[0]}, "A", "calls: 1");
  ASSERT_OK(Start("also_remove: ['A', 'B']",
                  "steps: ['observe:1h', '50%:1h', '100%'] gates { min_conversations: 0 }",
                  "force: true"));
  Pass(absl::Hours(1));
  EXPECT_THAT(Removing("B"), SizeIs(1));
  Saw({hosts_[1]}, "B", "calls: 2");
  Pass(absl::Hours(1));
  EXPECT_THAT(Removing("B"), SizeIs(1));
  EXPECT_EQ(Status().rollout().reason(), "its hosts have called B (2 times on host-1)");
  ASSERT_OK(Steer("CANCEL"));
  EXPECT_THAT(ErrorOf(Steer("RESUME")), HasSubstr("B (2 times"));
}

TEST_F(GuardTest, SeesARemovalThatARunningRolloutIsBringing) {
  Saw({hosts_[0]}, "A", "calls: 1");
  ASSERT_OK(SetList("name: 'spare' also_keep: 'A'"));
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1h', '100%']"));
  EXPECT_THAT(ErrorOf(SetList("name: 'spare' keep {}")), HasSubstr("list spare would remove"));
}

TEST_F(GuardTest, ADryRunAndADiffSayWhatWouldBeRefused) {
  Saw({hosts_[0]}, "Workflow", "calls: 5");
  const v1::Review review =
      SetList("name: 'l' also_remove: 'Workflow'", "dry_run: true")->change().review();
  EXPECT_TRUE(review.needs_force());
  EXPECT_EQ(review.called(0).calls(), 5);
  EXPECT_TRUE(Start("also_remove: 'Workflow'", "", "dry_run: true")->review().needs_force());
  for (const std::string plan : {"", "rollout { steps: ['50%:1h', '100%'] }"}) {
    const std::string file = "lists { list { name: 'l' remove: 'Workflow' } " + plan + "}";
    const std::string refusal = Diff(file).changes(0).review().refusal();
    EXPECT_THAT(refusal, HasSubstr("Workflow (5 times on host-0)"));
    EXPECT_THAT(ErrorOf(Apply(file)), HasSubstr(refusal));
  }
  EXPECT_THAT(Removing("Workflow"), IsEmpty());

  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1h', '100%']"));
  EXPECT_THAT(Diff("lists { list { name: 'l' remove: 'B' } }").changes(0).review().refusal(),
              HasSubstr("is in rollout 1"));
}

TEST_F(GuardTest, OneApplyMayMoveAKeepToAnotherList) {
  Saw({hosts_[0]}, "A", "calls: 1");
  ASSERT_OK(Apply("lists { list { name: 'a' remove: 'A' keep: 'A' } }"));
  EXPECT_OK(
      Apply("lists { list { name: 'a' remove: 'A' } } lists { list { name: 'z' keep: 'A' } }"));
  EXPECT_THAT(ErrorOf(Apply("lists { list { name: 'a' remove: 'A' } }")),
              HasSubstr("list z would"));
}

TEST_F(GuardTest, LabellingSaysThatAHostNowLosesWhatItCalls) {
  Saw({hosts_[0]}, "Workflow", "calls: 2");
  ASSERT_OK(Set("hosts: 'team=web' also_remove: 'Workflow'"));
  const auto label = [&](const std::string& team) {
    return Ask<v1::LabelHostsResponse, v1::LabelHostsRequest>(
               "assignments { host: 'host-0' labels { key: 'team' value: '" + team + "' } }")
        .value()
        .warnings();
  };
  EXPECT_THAT(label("ops"), IsEmpty());
  EXPECT_THAT(label("web"), ElementsAre(AllOf(HasSubstr("list l removes"),
                                              HasSubstr("Workflow (2 times on host-0)"))));
}

TEST_F(GuardTest, WhatRolloutsWillBringCountsTowardsTheSizeLimit) {
  std::string entries;
  for (int i = 0; i < 10'000; ++i) entries += fmt::format("also_remove: '{:0>250}' ", i);
  const auto start = [&](const std::string& name) {
    return Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>("patch { name: '" + name + "' " +
                                                                  entries + "} plan { at: '+1h' }");
  };
  ASSERT_OK(start("l"));
  EXPECT_THAT(ErrorOf(start("second")), HasSubstr("4 MiB together"));
  EXPECT_OK(Set("also_keep: 'Workflow'"));
}

TEST_F(GuardTest, PointsOutSlips) {
  for (const char* tool : {"Workflow", "Bash", "mcp__notion__search"}) Saw(hosts_, tool);
  const auto warnings = [&](const std::string& patch) {
    return SetList("name: 'l' " + patch, "dry_run: true")->change().review().warnings();
  };
  EXPECT_THAT(
      warnings("also_remove: ['Workflow', 'mcp__notion__*', 'NotYetReleased'] hosts: 'team=ops'"),
      IsEmpty());
  EXPECT_THAT(warnings("also_remove: ['workflow', 'mcp__notion', 'Bash(rm:*)', 'mcp__Notion__*']"),
              ElementsAre(HasSubstr("did you mean Workflow?"), HasSubstr("write mcp__notion__*"),
                          HasSubstr("permission rule"), HasSubstr("did you mean mcp__notion__*?")));
  EXPECT_THAT(warnings("also_defer: 'Bash'"), ElementsAre(HasSubstr("has no effect")));
  EXPECT_THAT(warnings("hosts: 'team!=Research'"),
              ElementsAre(HasSubstr("some have team=research")));
  EXPECT_THAT(Diff("lists { list { name: 'l' keep: 'workflow' } }").changes(0).review().warnings(),
              ElementsAre(HasSubstr("keep: workflow")));
}

}  // namespace
}  // namespace secateur::rollout
