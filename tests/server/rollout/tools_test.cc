#include "secateur/v1/tools.pb.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

class ToolsTest : public FleetTest {
 protected:
  ToolsTest() {
    AddHosts(2, {{"team", "research"}});
    AddHosts(3, {{"team", "web"}});
  }

  void Saw(const std::vector<server::Host>& hosts, const std::string& tool,
           const std::string& figures = "conversations: 10") {
    Report(hosts, fmt::format("tools {{ client: 'claude-code' tool: '{}' {} }}", tool, figures));
  }

  v1::ListToolsResponse Advice(const std::string& request = "") {
    return Ask<v1::ListToolsResponse, v1::ListToolsRequest>(request).value();
  }
};

TEST_F(ToolsTest, RecommendsOnlyWhatTheEvidenceBears) {
  for (const char* tool : {"Write", "Agent", "SendMessage", "Spared", "NotebookEdit", "*",
                           "mcp__github__used", "mcp__github__idle"}) {
    Saw(hosts_, tool);
  }
  Saw(hosts_, "Workflow", "conversations: 10 cost_micros: 100");
  Saw(hosts_, "mcp__notion__a", "conversations: 10 cost_micros: 300");
  Saw(hosts_, "mcp__notion__b", "conversations: 10 cost_micros: 20");
  Saw(hosts_, "Pruned", "conversations: 10 removed_conversations: 9");
  Saw({hosts_[0]}, "Rare");
  now_ += absl::Hours(24);
  Saw(hosts_, "Agent", "calls: 1");
  Saw(hosts_, "mcp__github__used", "calls: 1");
  Saw({hosts_[0], hosts_[1]}, "NotebookEdit", "calls: 6");
  ASSERT_OK(Set("also_keep: 'Spared'"));

  const v1::ListToolsResponse advice = Advice("list: 'l'");
  std::map<std::string, std::string> verdicts;
  for (const v1::ToolAdvice& tool : advice.tools()) {
    if (tool.verdict() != "remove") verdicts[tool.name()] = tool.verdict();
    EXPECT_EQ(tool.spare_selector(), tool.name() == "NotebookEdit" ? "team!=research" : "");
  }
  EXPECT_THAT(verdicts,
              UnorderedElementsAre(Pair("Write", "core"), Pair("Agent", "used"),
                                   Pair("SendMessage", "implied"), Pair("Spared", "kept"),
                                   Pair("*", "kept"), Pair("NotebookEdit", "remove elsewhere"),
                                   Pair("mcp__github__used", "used"), Pair("Pruned", "removed"),
                                   Pair("Rare", "thin")));
  EXPECT_THAT(advice.remove(), ElementsAre("mcp__notion__*", "Workflow", "mcp__github__idle"));
  EXPECT_EQ(advice.tools(0).evidence(), "offered in 50 conversations on 5 hosts, never called");
  EXPECT_EQ(advice.monthly_micros(), 5 * 420 * 30 / 2);
  EXPECT_EQ(advice.command(),
            "secateur rollout start l --also-remove 'mcp__notion__*,Workflow,mcp__github__idle' "
            "--steps observe:7d,5%:4h,25%:24h,100%");
  EXPECT_THAT(Advice("hosts: 'team=web'").command(),
              HasSubstr("unused --hosts team=web --also-remove"));
}

TEST_F(ToolsTest, CountsNoDollarOfAHostThatRemovesOrKeepsTheTool) {
  for (const char* tool : {"Everywhere", "Partly", "Spared"}) {
    Saw(hosts_, tool, "conversations: 10 cost_micros: 100");
  }
  ASSERT_OK(Set("hosts: 'team=web' also_remove: ['Everywhere', 'Partly'] also_keep: 'Spared'"));
  ASSERT_OK((Ask<v1::SetListResponse, v1::SetListRequest>(
      "patch { name: 'other' hosts: 'team=research' also_remove: 'Everywhere' }")));
  const v1::ListToolsResponse advice = Advice();
  EXPECT_THAT(advice.remove(), ElementsAre("Partly", "Spared"));
  EXPECT_EQ(advice.monthly_micros(), 2 * 2 * 100 * 30);
  EXPECT_EQ(advice.tools(2).evidence(), "removed by lists l, other");
}

TEST_F(ToolsTest, RemovingACalledToolNeedsForce) {
  Saw({hosts_[0]}, "mcp__notion__search", "calls: 3");
  EXPECT_THAT(ErrorOf(Set("also_remove: 'mcp__notion__*'")),
              HasSubstr("mcp__notion__search (3 times on host-0)"));
  EXPECT_OK(Set("also_remove: 'mcp__notion__*' mode: MODE_OBSERVE"));
  EXPECT_THAT(ErrorOf(Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(
                  "patch { name: 'l' mode: MODE_ENFORCE }")),
              HasSubstr("--force"));
  EXPECT_OK(Set("mode: MODE_ENFORCE hosts: 'team=web'"));
  EXPECT_THAT(ErrorOf(Set("hosts: ''")), HasSubstr("--force"));
  EXPECT_OK(Set("hosts: '' also_keep: 'mcp__notion__search'"));
  EXPECT_THAT(ErrorOf(Set("keep {}")), HasSubstr("--force"));
  EXPECT_OK(Set("keep {}", "force: true"));
  EXPECT_OK(Set("also_remove: 'search'"));
}

}  // namespace
}  // namespace secateur::rollout
