#include "secateur/v1/link.pb.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;

class CallerListsTest : public FleetTest {
 protected:
  CallerListsTest() { AddHosts(2, {{"role", "pool"}}); }
};

TEST_F(CallerListsTest, AListForSomeCallersGoesOnlyToAgentsThatCanTellThemApart) {
  v1::Hello hello;
  hello.set_reads_history(true);
  hosts_[1].hello = hello.SerializeAsString();
  ASSERT_OK(Set("hosts: 'caller:team notin (ml,ops), role=pool' also_remove: 'Workflow'"));
  ASSERT_EQ(Removing("Workflow").size(), 1);
  EXPECT_EQ(Removing("Workflow")[0].name, hosts_[1].name);
}

TEST_F(CallerListsTest, TheGuardCountsTheCallsOfEveryCallerOnTheHost) {
  Saw(hosts_, "Workflow", "conversations: 10 calls: 1");
  EXPECT_THAT(ErrorOf(Set("hosts: 'caller:team=web' also_remove: 'Workflow'")),
              HasSubstr("--force"));
  ASSERT_OK(Set("hosts: 'caller:team=web' also_remove: 'Workflow'", "force: true"));
  EXPECT_THAT(ErrorOf(Set("hosts: ''")), HasSubstr("--force"));
}

TEST_F(CallerListsTest, TheGuardCountsTheAgentSdksCallsForClaudeCode) {
  Report(hosts_, "tools { client: 'claude-agent-sdk' tool: 'Workflow' conversations: 9 calls: 1 }");
  EXPECT_THAT(ErrorOf(Set("clients { names: 'claude-code' } also_remove: 'Workflow'")),
              HasSubstr("--force"));
}

}  // namespace
}  // namespace secateur::rollout
