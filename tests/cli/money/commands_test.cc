#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

standin::Conversation Talk(const std::string& model = "claude-opus-5") {
  return standin::Conversation(
      {.tools = standin::SampleTools({"Read", "Workflow", "Cron"}), .model = model});
}

void Play(standin::Conversation& talk, const ProxyService& agent, int turns) {
  // The claimed cost must play no part in any figure.
  const standin::Answer answer{.calls = {{"Read"}}, .headers = {{"x-litellm-response-cost", "99"}}};
  for (int i = 0; i < turns; ++i) ASSERT_EQ(talk.Turn(agent.To("anthropic"), answer).status, 200);
}

int64_t SumOf(const Json& rows, const std::string& field) {
  int64_t sum = 0;
  for (const Json& row : rows.as_array()) sum += IntAt(row, "/" + field);
  return sum;
}

// A request is booked just after its answer has gone out.
void AwaitRequests(const ProxyService& agent, int64_t requests) {
  ASSERT_TRUE(
      WaitUntil([&] { return IntAt(agent.Api("/v1/usage"), "/totals/requests") == requests; }));
}

void AwaitRevision(const ProxyService& agent, int64_t revision) {
  ASSERT_TRUE(WaitUntil([&] {
    const Json state = agent.Api("/v1/state");
    return !state.at("lists").as_array().empty() && IntAt(state, "/lists/0/revision") == revision;
  }));
}

TEST(MoneyCommandsTest, RowsSessionsAndBothLedgersAddUpToTheSameMicro) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  home.Ok({"lists", "set", "default", "--remove", "Workflow"});
  AwaitRevision(up, 1);
  // Their rates leave fractions of a micro.
  std::vector<standin::Conversation> talks = {Talk(), Talk("claude-haiku-5-5"),
                                              Talk("claude-sonnet-5")};
  for (auto& talk : talks) Play(talk, up, 7);
  home.Ok({"lists", "set", "default", "--also-remove", "Cron", "--now"});
  AwaitRevision(up, 2);
  for (auto& talk : talks) Play(talk, up, 4);
  AwaitRequests(up, 33);
  ASSERT_TRUE(WaitUntil([&] { return IntAt(home.OkJson({"usage"}), "/totals/requests") == 33; }));

  const Json events = up.Api("/v1/events").at("events");
  const Json sessions = up.Api("/v1/sessions").at("sessions");
  const Json local = up.Api("/v1/usage?window=1h&group=revision");
  const Json fleet = home.OkJson({"usage", "--group", "model"});
  EXPECT_EQ(sessions.as_array().size(), 3);
  EXPECT_EQ(SumOf(events, "costMicros"), (stand_in.provider.GetBill().nanos + 500) / 1000);
  for (const std::string figure : {"costMicros", "avoidedMicros", "rewarmMicros"}) {
    SCOPED_TRACE(figure);
    const int64_t rows = SumOf(events, figure);
    EXPECT_GT(rows, 0);
    EXPECT_EQ(SumOf(sessions, figure), rows);
    for (const Json& ledger : {local, fleet}) {
      EXPECT_EQ(IntAt(ledger, "/totals/" + figure), rows);
      EXPECT_EQ(SumOf(ledger.at("buckets"), figure), rows);
      EXPECT_EQ(SumOf(ledger.at("groups"), figure), rows);
    }
  }
  EXPECT_THAT(home.Ok({"usage", "--group", "model"}), ContainsRegex("claude-opus-5 +11 +0 +\\$"));
  EXPECT_THAT(home.Ok({"usage", "--csv"}), HasSubstr(",cost_usd,avoided_usd,rewarm_usd,net_usd,"));
}

TEST(MoneyCommandsTest, WasteNamesItsFixAndTheFixShowsAsALever) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  standin::Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "Cron"}),
                              .caching = standin::Caching::kNone});
  Play(talk, up, 4);
  AwaitRequests(up, 4);
  ASSERT_TRUE(WaitUntil([&] { return IntAt(home.OkJson({"usage"}), "/totals/requests") == 4; }));
  const std::string waste = home.Ok({"waste"});
  EXPECT_THAT(waste, ContainsRegex("no-breakpoints +other +3 +[0-9.]+k +\\$"));
  EXPECT_THAT(waste, HasSubstr("`cache: [breakpoints]`"));
  const Json by_host = home.OkJson({"waste", "--group", "host,model"});
  EXPECT_EQ(IntAt(by_host, "/groups/0/wasteMicros"),
            IntAt(home.OkJson({"waste", "--local"}), "/totals/wasteMicros"));
  EXPECT_EQ(IntAt(by_host, "/groups/0/wasteMicros"),
            SumOf(up.Api("/v1/events").at("events"), "wasteMicros"));

  home.Ok({"lists", "set", "default", "--cache", "breakpoints"});
  AwaitRevision(up, 1);
  Play(talk, up, 4);
  AwaitRequests(up, 8);
  ASSERT_TRUE(WaitUntil([&] { return IntAt(home.OkJson({"usage"}), "/totals/requests") == 8; }));
  EXPECT_THAT(home.Ok({"usage", "--group", "lever"}), ContainsRegex("OVERHEAD.*\nbreakpoints "));
  EXPECT_EQ(SumOf(up.Api("/v1/sessions").at("sessions"), "netMicros"),
            IntAt(home.OkJson({"usage"}), "/totals/netMicros"));
  EXPECT_GT(IntAt(home.OkJson({"usage"}), "/totals/netMicros"), 0);
}

TEST(MoneyCommandsTest, AnImportReachesTheFleetAndResetTakesItBack) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  const auto rate = [&] {
    return IntAt(home.OkJson({"pricing", "show", "claude-opus-5"}), "/rates/0/microsPerMillion");
  };
  const auto priced_as = [&](const std::string& provenance) {
    return WaitUntil([&] {
      standin::Conversation talk = Talk("claude-new-1");
      Play(talk, up, 1);
      const Json events = up.Api("/v1/events?limit=1");
      return IntAt(events, "/lastRequestId") > 0 &&
             TextAt(events, "/events/1/provenance") == provenance;
    });
  };
  EXPECT_TRUE(priced_as("unpriced"));
  home.Ok({"pricing", "import", home.Write("map.json", R"({
      "claude-opus-5": {"input_cost_per_token": 1e-6},
      "claude-new-1": {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6, "cache_read_input_token_cost": 1e-7}})")});
  EXPECT_EQ(rate(), 1'000'000);
  EXPECT_TRUE(priced_as("list"));
  home.Ok({"pricing", "reset"});
  EXPECT_EQ(rate(), 5'000'000);
  EXPECT_TRUE(priced_as("unpriced"));
}

TEST(MoneyCommandsTest, AnAgentAloneShowsItsFiguresAndKeepsThemAcrossARestart) {
  Home home;
  StandIn stand_in;
  const std::string file = home.Write("agent.yaml", HostFileWith("{remove: [Workflow]}"));
  AgentProcess agent(home, stand_in, {"--config", file});
  standin::Conversation talk = Talk();
  Play(talk, agent, 2);
  AwaitRequests(agent, 2);

  const std::string status = home.Ok({"status"});
  for (const char* line :
       {"requests pruned +2 +count", "tokens saved: cache read +[0-9,]+ +tokens +estimate, n=2",
        "\\$ saved +0\\.0[0-9]+ +usd", "removed: Workflow +2", "0 conversations"}) {
    EXPECT_THAT(status, ContainsRegex(line));
  }
  EXPECT_EQ(IntAt(home.OkJson({"status"}), "/metrics/0/value"), 2);
  const std::string events = home.Ok({"events"});
  EXPECT_THAT(events, ContainsRegex("\n2 [ 0-9:]+req +modify +tool-prune +−[0-9.k]+  \\$0\\.0"));
  EXPECT_THAT(events, ContainsRegex("\n2 [ 0-9:]+resp +observe +inference-parser +[0-9,]+ +200"));
  EXPECT_THAT(home.Cli({"usage", "--group", "host"}).err, HasSubstr("ask the server"));
  EXPECT_THAT(home.Cli({"usage", "--window", "a while"}).err, HasSubstr("window: "));

  const auto follower = home.Spawn({"events", "--follow", "--limit", "1"});
  ASSERT_TRUE(WaitUntil([&] { return follower->Out().find("\n2 ") != std::string::npos; }));
  agent.Stop();
  EXPECT_THAT(home.Cli({"status"}).err, HasSubstr("no agent answers"));
  agent.Start();
  Play(talk, agent, 1);
  AwaitRequests(agent, 3);
  EXPECT_EQ(IntAt(agent.Api("/v1/sessions"), "/sessions/0/requests"), 3);
  EXPECT_EQ(IntAt(home.OkJson({"usage"}), "/totals/costMicros"),
            (stand_in.provider.GetBill().nanos + 500) / 1000);
  EXPECT_TRUE(WaitUntil([&] { return follower->Out().find("\n1 ") != std::string::npos; }));
}

TEST(MoneyCommandsTest, ObservingPrintsATildeAndNoSaving) {
  Home home;
  StandIn stand_in;
  AgentProcess agent(home, stand_in, {"--config", home.Write("agent.yaml", R"(
pipeline:
  outbound:
    plugins:
      - inference-parser
      - {name: tool-prune, on_error: observe, config: {remove: [Workflow]}}
pricing:
  endpoints: [{hosts: [127.0.0.1], multiplier: 0.5}]
)")});
  standin::Conversation talk = Talk();
  Play(talk, agent, 1);
  AwaitRequests(agent, 1);
  const std::string events = home.Ok({"events"});
  EXPECT_THAT(events, ContainsRegex("req +observe +tool-prune +~[0-9.k]+  ~\\$"));
  EXPECT_THAT(events, Not(HasSubstr("−")));
  EXPECT_THAT(home.Ok({"usage"}), ContainsRegex("total .* \\$0.00 +\\$0.00 +\\$0.00 +~\\$0"));
  EXPECT_EQ(IntAt(agent.Api("/v1/usage"), "/totals/costMicros"),
            (stand_in.provider.GetBill().nanos / 2 + 500) / 1000);
}

}  // namespace
}  // namespace secateur::testing
