// From `lists set` to `usage`, through the real binary.
#include <filesystem>
#include <future>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const standin::Answer kReads{.calls = {{"Read"}}};

class SpineTest : public ::testing::Test {
 protected:
  std::vector<std::string> ToolsSeen() const {
    return stand_in_.provider.Last().receipt.question.tools;
  }

  std::vector<std::string> ToolsOfNewConversation(const ProxyService& agent) {
    Conversation talk({.tools = tools_, .prompt = fmt::format("Task {}.", ++tasks_)});
    EXPECT_EQ(talk.Turn(agent.To("anthropic"), kReads).status, 200);
    return ToolsSeen();
  }

  // Once they cover all that the stand-in has billed. Without a server they are the agent's.
  Json Totals() const {
    Json usage;
    EXPECT_TRUE(WaitUntil([&] {
      usage = home_.OkJson({"usage"});
      return IntAt(usage, "/totals/requests") >= stand_in_.provider.GetBill().requests;
    }));
    return usage.at("totals");
  }

  int64_t BilledMicros() const { return stand_in_.provider.GetBill().Micros(); }

  const std::vector<standin::Tool> tools_ =
      standin::SampleTools({"Read", "Edit", "Workflow"}, 9000);
  Home home_;
  StandIn stand_in_;
  int tasks_ = 0;
};

TEST_F(SpineTest, UpPrunesARealRequestAndTheServerShowsSpendBesideSavings) {
  UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "default", "--remove", "Workflow,ScheduleWakeup,ReportFindings"});
  up.AwaitList("default", 1);

  const standin::Request request = Replayed("claude-code-default/01");
  const standin::Response response = up.To("anthropic")(request);
  const standin::LogEntry seen = stand_in_.provider.Last();
  EXPECT_EQ(response.status, 200);
  EXPECT_EQ(response.Body(), seen.response.Body());
  EXPECT_EQ(seen.request.target, request.target);
  EXPECT_EQ(standin::FindHeader(seen.request.headers, "x-api-key"), "dummy-key");
  EXPECT_THAT(ToolsSeen(),
              AllOf(::testing::SizeIs(9), Contains("Bash"), Not(Contains("Workflow"))));

  const Json totals = Totals();
  EXPECT_EQ(IntAt(totals, "/costMicros"), BilledMicros());
  EXPECT_GT(IntAt(totals, "/avoidedMicros"), 0);
  EXPECT_THAT(home_.Ok({"usage"}), ::testing::ContainsRegex("\\$0\\.[0-9]+ +\\$0\\.[0-9]+"));

  EXPECT_EQ(up.Stop(), 0);
  up.Start();
  EXPECT_EQ(Totals(), totals);
  EXPECT_THAT(ToolsOfNewConversation(up), ElementsAre("Read", "Edit"));
}

TEST_F(SpineTest, SpendIsTheSameWithAndWithoutASavingAndTheSavingLands) {
  // The provider gets the same request from both: one client never offers the tool.
  std::vector<Json> totals;
  for (const bool saves : {false, true}) {
    Home home;
    StandIn stand_in;
    const AgentProcess agent(
        home, stand_in, {"--config", home.Write("c.yaml", HostFileWith("{remove: [Workflow]}"))});
    Conversation talk({.tools = {tools_.begin(), tools_.end() - (saves ? 0 : 1)}});
    for (int turn = 0; turn < 3; ++turn) talk.Turn(agent.To("anthropic"), kReads);
    ASSERT_TRUE(WaitUntil([&] { return IntAt(agent.Api("/v1/usage"), "/totals/requests") == 3; }));
    totals.push_back(agent.Api("/v1/usage").at("totals"));
    EXPECT_EQ(IntAt(totals.back(), "/costMicros"), stand_in.provider.GetBill().Micros());
  }
  EXPECT_EQ(IntAt(totals[0], "/costMicros"), IntAt(totals[1], "/costMicros"));
  EXPECT_EQ(IntAt(totals[0], "/avoidedMicros"), 0);
  EXPECT_GT(IntAt(totals[1], "/avoidedMicros"), 0);
}

TEST_F(SpineTest, EveryApiIsPrunedAndMeteredWholeAndStreamed) {
  const AgentProcess agent(
      home_, stand_in_, {"--config", home_.Write("c.yaml", HostFileWith("{remove: [Workflow]}"))});
  const char* const encodings[] = {"", "gzip", "deflate", "br", "zstd"};
  for (const standin::Api api : standin::kEveryApi) {
    for (const bool stream : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, stream: {}", ApiName(api), stream));
      Conversation talk({.api = api, .tools = tools_, .stream = stream});
      for (const char* encoding : encodings) {
        const standin::Response response = talk.Turn(
            agent.To(UpstreamOf(api)), {.calls = {{"Read"}}, .think = true, .encoding = encoding});
        ASSERT_EQ(response.status, 200) << response.Body();
        EXPECT_EQ(response.Body(), stand_in_.provider.Last().response.Body());
        EXPECT_THAT(ToolsSeen(), ElementsAre("Read", "Edit"));
      }
    }
  }
  const Json totals = Totals();
  const standin::Bill bill = stand_in_.provider.GetBill();
  EXPECT_EQ(bill.refused_requests, 0);
  EXPECT_EQ(IntAt(totals, "/pricedRequests"), bill.requests);
  EXPECT_EQ(IntAt(totals, "/prunedRequests"), bill.requests);
  EXPECT_EQ(IntAt(totals, "/inputTokens"), bill.tokens.input);
  EXPECT_EQ(IntAt(totals, "/cacheReadTokens"), bill.tokens.cache_read);
  EXPECT_EQ(IntAt(totals, "/cacheWriteTokens"), bill.tokens.short_write);
  EXPECT_EQ(IntAt(totals, "/outputTokens"), bill.tokens.output);
  EXPECT_EQ(IntAt(totals, "/costMicros"), BilledMicros());
}

TEST_F(SpineTest, AFileIsReloadedAndABadOneKeepsTheLastGoodList) {
  const std::string file = home_.Write("c.yaml", HostFileWith("{remove: [Workflow]}"));
  AgentProcess agent(home_, stand_in_, {"--config", file});
  Conversation running({.tools = tools_});
  running.Turn(agent.To("anthropic"), kReads);

  home_.Write("c.yaml", HostFileWith("{remove: [Edit]}"));
  ASSERT_TRUE(WaitUntil([&] { return ToolsOfNewConversation(agent).back() == "Workflow"; }));
  home_.Write("c.yaml", HostFileWith("{remvoe: [Read]}"));
  ASSERT_TRUE(
      WaitUntil([&] { return agent.process().Err().find("c.yaml:6") != std::string::npos; }));
  EXPECT_THAT(ToolsOfNewConversation(agent), ElementsAre("Read", "Workflow"));
  EXPECT_EQ(running.Turn(agent.To("anthropic"), kReads).status, 200);
  EXPECT_THAT(ToolsSeen(), ElementsAre("Read", "Edit"));

  EXPECT_EQ(agent.Stop(), 0);
  const CliResult refused =
      home_.Cli({"agent", "--data", home_.Path("new"), "--config", file, "--listen",
                 agent.proxy_port.address(), "--api-listen", agent.api_port.address()});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("c.yaml:6"), HasSubstr("remvoe")));

  home_.Write("c.yaml", "");
  agent.Start();
  EXPECT_EQ(running.Turn(agent.To("anthropic"), kReads).status, 200);
  EXPECT_THAT(ToolsSeen(), ElementsAre("Read", "Edit"));
}

TEST_F(SpineTest, ARejectedEditFallsBackAndProviderErrorsPassUnchanged) {
  const AgentProcess agent(
      home_, stand_in_, {"--config", home_.Write("c.yaml", HostFileWith("{remove: [Workflow]}"))});
  Conversation talk({.tools = tools_});
  EXPECT_EQ(talk.Turn(agent.To("anthropic"), {.needs = {"Workflow"}}).status, 200);
  const standin::Response limited =
      talk.Turn(agent.To("anthropic"), {.status = 429, .headers = {{"retry-after", "7"}}});
  const standin::Response sent = stand_in_.provider.Last().response;
  EXPECT_THAT(ToolsSeen(), Contains("Workflow"));
  EXPECT_EQ(limited.status, 429);
  EXPECT_EQ(limited.Body(), sent.Body());
  EXPECT_THAT(limited.headers, ::testing::IsSupersetOf(sent.headers));
}

TEST_F(SpineTest, SigtermLetsARunningStreamFinishAndLosesNoFigure) {
  AgentProcess agent(home_, stand_in_);
  Conversation talk({.tools = tools_, .stream = true});
  auto turn =
      std::async([&] { return talk.Turn(agent.To("anthropic"), {.at_chunk = 3, .hold = true}); });
  EXPECT_TRUE(WaitUntil([&] { return stand_in_.provider.GetBill().requests == 1; }));
  agent.process().Signal(SIGTERM);
  EXPECT_TRUE(WaitUntil([&] { return agent.To("anthropic")({.method = "GET"}).status == 0; }));
  stand_in_.server->Release();
  EXPECT_EQ(turn.get().status, 200);
  EXPECT_EQ(agent.process().Wait(), 0);
  agent.Start();
  EXPECT_EQ(IntAt(Totals(), "/costMicros"), BilledMicros());
}

TEST_F(SpineTest, TheDemoPrintsSavingsAndLeavesNoData) {
  home_.environment["TMPDIR"] = home_.path();
  const Json usage = home_.OkJson({"demo"});
  for (const char* figure : {"costMicros", "avoidedMicros", "projectedMicros"}) {
    EXPECT_GT(IntAt(usage, fmt::format("/totals/{}", figure)), 0) << figure;
  }
  EXPECT_TRUE(std::filesystem::is_empty(home_.path()));
}

}  // namespace
}  // namespace secateur::testing
