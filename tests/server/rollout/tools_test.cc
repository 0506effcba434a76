#include "secateur/v1/tools.pb.h"
#include "server/ledger/ingest.h"
#include "tests/server/rollout/fleet.h"
#include "tests/support/proto.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

v1::ToolAdvice RowOf(const v1::ListToolsResponse& advice, const std::string& tool) {
  const auto row = std::ranges::find(advice.tools(), tool, &v1::ToolAdvice::name);
  return row == advice.tools().end() ? v1::ToolAdvice() : *row;
}

class ToolsTest : public FleetTest {
 protected:
  ToolsTest() {
    AddHosts(2, {{"team", "research"}});
    AddHosts(3, {{"team", "web"}});
  }

  // `text` is a v1::Report of ledger rows.
  void Book(const server::Host& host, const std::string& text) {
    auto report = testing::FromText<v1::Report>(text);
    for (v1::LedgerRow& row : *report.mutable_rows()) row.set_minute(absl::ToUnixSeconds(now_));
    v1::Upload upload;
    v1::Batch& batch = *upload.add_batches();
    batch.set_epoch(host.number);
    batch.set_sequence(++sequence_);
    batch.set_time(absl::ToUnixSeconds(now_));
    batch.set_report(report.SerializeAsString());
    Act([&](server::Call& call) -> absl::Status {
      server::Ingest ingest(call.db, now_);
      RETURN_IF_ERROR(
          ingest.Take({.host = host.number, .labels = {{0, host.label_set}}}, upload).status());
      return ingest.Finish();
    });
  }

  int64_t sequence_ = 0;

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

TEST_F(ToolsTest, TellsHostsWithTheSameLabelsApartWhereASelectorNamesOne) {
  Saw(hosts_, "Workflow", "conversations: 10 cost_micros: 100");
  ASSERT_OK(Set("hosts: 'host=host-3' also_remove: 'Workflow'"));
  EXPECT_EQ(Advice().monthly_micros(), 4 * 100 * 30);
  EXPECT_EQ(Advice("hosts: 'host in (host-0,host-2)'").hosts(), 2);
}

TEST_F(ToolsTest, CountsEachHostOnceOverDaysAndOverAServersTools) {
  AddHosts(200, {{"team", "web"}});
  for (int day = 0; day < 2; ++day) {
    now_ += absl::Hours(24);
    Saw({hosts_.begin(), hosts_.begin() + 150}, "mcp__db__a");
    Saw({hosts_.begin() + 100, hosts_.end()}, "mcp__db__b");
    Saw({hosts_[0], hosts_[140]}, "mcp__db__a", "calls: 1");
    Saw({hosts_[140], hosts_[204]}, "mcp__db__b", "calls: 1");
  }
  const v1::ListToolsResponse advice = Advice();
  EXPECT_EQ(RowOf(advice, "mcp__db__b").hosts(), 105);
  EXPECT_EQ(advice.servers(0).hosts(), 205);
  EXPECT_EQ(advice.servers(0).evidence(), "called 8 times on 3 hosts");
}

// On each host: 1,000 tokens in ten conversations that have a loader, for $0.10.
constexpr const char* kLoadable =
    "conversations: 10 loader_conversations: 10 tokens: 1000 catalogue_tokens: 20 cost_micros: "
    "100000";

TEST_F(ToolsTest, DefersWhereCarryingCostsMoreThanLoading) {
  for (const char* tool : {"Idle", "Rare", "Busy", "Agent", "mcp__notion__a", "mcp__notion__b"}) {
    Saw(hosts_, tool, kLoadable);
  }
  Saw(hosts_, "Tiny", "conversations: 10 loader_conversations: 10 tokens: 30 catalogue_tokens: 20");
  Saw({hosts_[0]}, "Rare", "calls: 2 projected_load_micros: 40000");
  Saw(hosts_, "Busy", "calls: 9 projected_load_micros: 150000");
  Saw(hosts_, "Agent", "calls: 1");

  const v1::ListToolsResponse advice = Advice();
  EXPECT_THAT(advice.defer(), ElementsAre("Idle", "Rare", "mcp__notion__*"));
  EXPECT_THAT(advice.remove(), IsEmpty());
  EXPECT_EQ(advice.monthly_micros(), (4 * 490'000 - 40'000) * 30);
  EXPECT_THAT(RowOf(advice, "Busy").evidence(),
              HasSubstr("costs $14.70, and of loading it $22.50"));
  EXPECT_EQ(RowOf(advice, "Tiny").verdict_code(), v1::TOOL_VERDICT_SMALL);

  // Its request is ready to send, and what that schedules is not proposed again.
  ASSERT_OK((Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(
      testing::ToText(advice.proposals(0).request()))));
  EXPECT_THAT(Advice().proposals(), IsEmpty());
  EXPECT_EQ(RowOf(Advice(), "Idle").evidence(), "in a rollout of list unused");
}

TEST_F(ToolsTest, EachClientGetsAListOfItsOwn) {
  Saw(hosts_, "mcp__db__query", kLoadable);
  Report(hosts_, R"(tools { client: 'codex' tool: 'mcp__db__query' conversations: 10 }
                    tools { client: 'codex' tool: 'mcp__wiki__find' conversations: 10 calls: 1
                            tokens: 900 schema_tokens: 600 cost_micros: 3000 })");
  const v1::ListToolsResponse advice = Advice();
  ASSERT_EQ(advice.proposals_size(), 2);
  EXPECT_EQ(advice.proposals(0).command(),
            "secateur rollout start unused-claude-code --clients claude-code "
            "--also-defer 'mcp__db__*' --steps 5%:4h,25%:24h,100%");
  EXPECT_THAT(advice.proposals(1).command(),
              HasSubstr("--clients codex --also-remove 'mcp__db__*' --compact-schemas '*'"));
  EXPECT_EQ(advice.proposals(1).schemas_monthly_micros(), 5 * 2000 * 30);
  // One list for both may not remove what one of them could load.
  EXPECT_THAT(Advice("list: 'l'").remove(), IsEmpty());
}

TEST_F(ToolsTest, AClientThatOnlyANewerAgentKnowsIsShownAndGetsNoList) {
  for (const char* client : {"codex", "opencode", "new"}) {
    Report(hosts_,
           fmt::format("tools {{ client: '{0}' tool: 'of-{0}' conversations: 10 }}", client));
  }
  EXPECT_EQ(Advice().tools_size(), 3);
  EXPECT_THAT(Advice().remove(), ElementsAre("of-codex", "of-opencode"));
}

TEST_F(ToolsTest, BringsBackFromUnderAGlobWhatIsLoadedTooOften) {
  ASSERT_OK(Set("also_defer: ['mcp__*', 'Cron']"));
  const std::string deferred =
      "conversations: 10 loader_conversations: 10 deferred_conversations: 10 avoided_micros: 1000 ";
  Saw(hosts_, "mcp__db__busy", deferred + "loads: 9 calls: 9 load_micros: 5000");
  Saw(hosts_, "mcp__db__idle", deferred);
  const v1::ListToolsResponse advice = Advice();
  EXPECT_EQ(RowOf(advice, "mcp__db__busy").verdict(), "bring back");
  EXPECT_THAT(RowOf(advice, "mcp__db__idle").cut_by(), ElementsAre("l"));
  EXPECT_THAT(advice.command(), HasSubstr("start l --defer mcp__db__idle,Cron --steps"));
}

TEST_F(ToolsTest, DoesNotProposeWhatAGateRolledBackUnlessACallExplainsThat) {
  for (const char* tool : {"A", "B", "C"}) Saw(hosts_, tool);
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1h', '100%']"));
  Report({hosts_[0]}, R"(revisions { list: 'l' revision: 1 conversations: 60
                                     fallback_conversations: 60 harmed_conversations: 60 })");
  Pass(absl::Minutes(1));
  ASSERT_OK(Start("also_remove: ['B', 'C']", "steps: ['observe:1h', '100%']"));
  Saw({hosts_[0]}, "B", "calls: 1");
  Report({hosts_[0]},
         "revisions { list: 'l' revision: 2 observed: true removed_tool_calls { tool: 'B' calls: 1 "
         "} }");
  Pass(absl::Minutes(1));
  EXPECT_THAT(Advice().remove(), ElementsAre("C"));
  EXPECT_EQ(RowOf(Advice(), "A").evidence(), "a gate rolled back its removal in rollout 1");
}

TEST_F(ToolsTest, ProposesCacheSwitchesWhereTheyPayAndGivesTheBill) {
  const auto spent = [&](const std::string& client, const std::string& all,
                         const std::string& cause) {
    Book(hosts_[0], fmt::format(R"(
        rows {{ key {{ client: '{0}' }} counts {{ requests: 100 cost_micros: 1000000 {1} }} }}
        rows {{ key {{ client: '{0}' cause: '{2}' }} counts {{ waste_micros: 600000 missed_requests: 40 }} }})",
                                client, all, cause));
  };
  spent("anthropic-sdk", "", "no-breakpoints");
  spent("claude-code", "gaps_5m_to_15m: 30 gaps_15m_to_1h: 5 gaps_over_1h: 5", "expired");
  spent("opencode", "gaps_5m_to_15m: 2 gaps_over_1h: 38", "expired");
  now_ += absl::Minutes(5);
  const v1::ListToolsResponse advice = Advice();
  EXPECT_EQ(advice.bill_micros(), 3 * 30'000'000);
  ASSERT_EQ(advice.proposals_size(), 2);
  EXPECT_THAT(
      advice.proposals(0).command(),
      HasSubstr("cache-anthropic-sdk --clients anthropic-sdk --cache breakpoints --steps observe"));
  EXPECT_EQ(advice.proposals(0).cache_monthly_micros(), (600'000 - 100'000) * 30);
  EXPECT_THAT(advice.proposals(1).command(), HasSubstr("--clients claude-code --cache keep-warm"));
  ASSERT_OK(Set("cache { names: ['breakpoints', 'keep-warm'] }"));
  EXPECT_THAT(Advice().proposals(), IsEmpty());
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
