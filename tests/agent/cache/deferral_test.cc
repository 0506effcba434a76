// What deferral and schemas are booked as, against the difference in bills.
#include <map>

#include "agent/api/pipeline_metrics.h"
#include "common/ledger/counts.h"
#include "tests/agent/cache/fixture.h"

namespace secateur::testing {
namespace {

using standin::Api;
using standin::Conversation;

constexpr const char* kList = R"(defer: "mcp__*")";

standin::Opening WithLoadTools(standin::Opening opening) {
  opening.tools.push_back({"load_tools", "Loads tools.",
                           R"({"type":"object","properties":{"names":{"type":"array"}}})"});
  return opening;
}

// Each conversation comes to need a tool of an MCP server, and asks for it if it cannot see it.
void NeedATool(SimulatedHost& host, bool has_loader, Api api, const std::string& model) {
  for (size_t task = 0; task < 3; ++task) {
    standin::Opening opening = has_loader ? WithLoadTools(Task(task)) : Task(task);
    opening.api = api;
    opening.model = model;
    Conversation conversation(opening);
    Work(host, conversation, 12);
    if (task == 2) break;
    if (!host.provider().Last().receipt.question.Shows("mcp__a__one")) {
      conversation.SetToolResult("Loaded.");
      ASSERT_EQ(
          conversation
              .Turn(host.transport(), {.calls = {{"load_tools", R"({"names":["mcp__a__one"]})"}}})
              .status,
          200);
    }
    conversation.SetToolResult("Found.");
    ASSERT_EQ(
        conversation.Turn(host.transport(), {.calls = {{"mcp__a__one"}}, .sees = {"mcp__a__one"}})
            .status,
        200);
    Work(host, conversation, 12);
  }
}

TEST(DeferralBooksTest, NetIsTheDifferenceInBillsLoadsIncluded) {
  const std::pair<Api, const char*> kCases[] = {{Api::kMessages, "claude-opus-5-6"},
                                                {Api::kResponses, "gpt-6.1-sol"},
                                                {Api::kConverse, "claude-opus-5"},
                                                {Api::kChat, "gpt-5.5"},
                                                {Api::kGemini, "gemini-2.5-pro"}};
  for (const auto& [api, model] : kCases) {
    SCOPED_TRACE(model);
    TwoBills bills;
    bills.agent.SetList(kList);
    NeedATool(bills.direct, false, api, model);
    NeedATool(bills.agent, true, api, model);
    const v1::Counts booked = bills.agent.Booked("defer");
    EXPECT_EQ(booked.deferred_conversations(), 3);
    EXPECT_EQ(booked.loads(), 2);
    EXPECT_GT(booked.load_micros(), 0);
    EXPECT_GT(booked.overhead_micros(), booked.load_micros());
    const bool rewrites = api != Api::kMessages && api != Api::kResponses;
    EXPECT_EQ(booked.rewarm_micros() > 0, rewrites);
    // A rewrite can cancel most of the saving, so the error is held against the gross figures.
    const int64_t scale =
        rewrites ? booked.avoided_micros() + booked.rewarm_micros() : bills.saved();
    EXPECT_LE(std::abs(booked.net_micros() - bills.saved()), scale / 20)
        << bills.saved() << " " << booked.ShortDebugString();
  }
}

TEST(DeferralBooksTest, AnUpstreamThatBillsDeferredToolsEarnsNoSaving) {
  for (const standin::Deferral deferral :
       {standin::Deferral::kIgnored, standin::Deferral::kWorks}) {
    standin::Options options = Cl100kProvider();
    options.deferral = deferral;
    SimulatedHost host(options);
    host.SetList(kList);
    standin::Opening opening = WithLoadTools(Task(1));
    opening.model = "claude-opus-5";
    opening.headers = {{"host", "gateway.example"}};
    Conversation conversation(opening);
    Work(host, conversation, 4);
    const v1::Counts booked = host.Booked();
    EXPECT_EQ(booked.deferred_conversations(), 1);
    EXPECT_EQ(booked.avoided_micros() > 0, deferral == standin::Deferral::kWorks);
    EXPECT_EQ(booked.net_micros() < 0, deferral == standin::Deferral::kIgnored);
    EXPECT_EQ(booked.projected_micros(), 0);
  }
}

TEST(DeferralBooksTest, StatusEventsAndEvidenceShowLoadsAndCallsWithoutOne) {
  SimulatedHost host(Cl100kProvider());
  host.SetList(kList);
  NeedATool(host, true, Api::kMessages, "claude-opus-5-6");
  Conversation guessing(WithLoadTools(Task(7)));
  guessing.Turn(host.transport(), {.calls = {{"mcp__b__one"}}});
  EXPECT_EQ(host.LastEvents().events(0).tools_deferred(), 3);
  EXPECT_THAT(host.LastEvents().events(1).unloaded_calls(), ::testing::ElementsAre("mcp__b__one"));
  Conversation without_loader(Task(8));
  Work(host, without_loader, 2);
  EXPECT_EQ(host.Booked().no_loader_conversations(), 1);

  std::map<std::string, double> status;
  const v1::PipelineMetrics metrics = agent::DescribeTotals(host.totals());
  for (const v1::Metric& metric : metrics.metrics()) status[metric.name()] = metric.value();
  EXPECT_EQ(status["conversations with deferred tools"], 4);
  EXPECT_EQ(status["loaded: mcp__a__one"], 2);
  EXPECT_EQ(status["called without a load: mcp__b__one"], 1);
  EXPECT_EQ(status["not deferred: no_loader"], 1);

  v1::ToolRow tool;
  for (const v1::ToolRow& row : host.report().tools()) {
    if (row.tool() == "mcp__a__one") ledger::Add(row, tool);
  }
  EXPECT_EQ(tool.conversations(), 5);
  EXPECT_EQ(tool.deferred_conversations(), 4);
  EXPECT_EQ(tool.calling_conversations(), 2);
  EXPECT_NEAR(tool.load_micros(), host.Booked().load_micros(), 2);
  int64_t net = 0;
  for (const v1::RevisionRow& row : host.report().revisions()) {
    net += row.defer_avoided_micros() - row.load_micros();
  }
  EXPECT_NEAR(net, host.Booked().net_micros(), 50);
}

// Its second tool is little but definitions that nothing refers to.
void WorkWithUnusedDefinitions(SimulatedHost& host, size_t task) {
  std::string definitions;
  for (int i = 0; i < 300; ++i) {
    definitions += fmt::format(R"({}"kind{}":{{"type":"string","description":"One more kind"}})",
                               i == 0 ? "" : ",", i);
  }
  standin::Opening opening = Task(task);
  opening.tools.resize(1);
  opening.tools.push_back(
      {"mcp__a__kinds", "Lists.", R"({"type":"object","$defs":{)" + definitions + "}}"});
  Conversation conversation(WithLoadTools(opening));
  Work(host, conversation, 3);
  host.Wait(absl::Minutes(10));
}

TEST(DeferralBooksTest, UnusedDefinitionsAreOnlyProjectedUntilABillShowsThem) {
  for (const auto& [lever, list] : {std::pair("compact", R"(compact { schemas: "*" })"),
                                    {"remove", R"(remove: "mcp__*")"},
                                    {"defer", kList}}) {
    SCOPED_TRACE(lever);
    TwoBills bills;
    bills.agent.SetList(list);
    bills.Play([&](SimulatedHost& host) { WorkWithUnusedDefinitions(host, 1); });
    const v1::Counts unproven = bills.agent.Booked(lever);
    EXPECT_LT(unproven.avoided_micros(), bills.saved() / 50);
    EXPECT_LE(std::abs(unproven.projected_micros() - bills.saved()), bills.saved() / 10);

    bills.agent.SetList("");
    WorkWithUnusedDefinitions(bills.agent, 2);
    bills.agent.Restart();
    bills.agent.SetList(list);
    WorkWithUnusedDefinitions(bills.agent, 3);
    const v1::Counts proven = bills.agent.Booked(lever);
    EXPECT_EQ(proven.projected_micros(), unproven.projected_micros());
    EXPECT_GT(proven.avoided_micros(), bills.saved() * 9 / 10);
  }
}

TEST(DeferralBooksTest, LosingAStartThatOthersKeepWarmIsRewarm) {
  SimulatedHost host(Cl100kProvider());
  host.Configure({});
  const auto open_beside_others = [&](size_t task) {
    host.Wait(absl::Minutes(10));
    host.provider().Handle(Conversation(Task(100 + task)).Next());
    Conversation conversation(Task(task));
    Work(host, conversation, 1);
  };
  open_beside_others(1);
  open_beside_others(2);
  const int64_t unedited = host.LastEvents().events(1).cost_micros();
  host.Restart();
  host.SetList(R"(remove: "mcp__b__*")");
  open_beside_others(3);
  const int64_t lost = host.LastEvents().events(1).cost_micros() - unedited;
  EXPECT_GT(lost, 0);
  EXPECT_NEAR(-host.Booked().net_micros(), lost, 0.05 * static_cast<double>(lost));
}

}  // namespace
}  // namespace secateur::testing
