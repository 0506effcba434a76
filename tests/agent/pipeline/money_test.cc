#include "agent/pipeline/billing.h"
#include "common/base/text.h"
#include "tests/agent/pipeline/fixture.h"

namespace secateur::agent {
namespace {

using pricing::Billing;
using ::testing::ElementsAre;
using ::testing::Pair;

constexpr Header kLogin = {"Authorization", "Bearer sk-ant-oat01-abc"};

TEST(BillingTest, JudgesALoginByItsClientAndItsAnswer) {
  const Header plan = {"anthropic-ratelimit-unified-representative-claim", "five_hour"};
  const struct {
    const char* client;
    std::vector<Header> answer;
    Billing billing;
  } kCases[] = {
      {"anthropic-sdk", {}, Billing::kPerToken},
      {"anthropic-sdk", {plan}, Billing::kFlatFee},
      {"claude-code", {}, Billing::kUnknown},
      {"claude-code", {{"anthropic-ratelimit-unified-status", "allowed"}}, Billing::kUnknown},
      {"claude-code", {plan}, Billing::kFlatFee},
      {"claude-code",
       {plan, {"Anthropic-Ratelimit-Unified-Overage-In-Use", "true"}},
       Billing::kPerToken},
      {"claude-code", {{plan.name, "overage"}}, Billing::kPerToken},
      {"claude-code", {{"anthropic-ratelimit-tokens-limit", "400000"}}, Billing::kPerToken},
  };
  for (const auto& c : kCases) {
    BillingJudge judge({}, {.upstream = "anthropic", .headers = {&kLogin, 1}}, c.client);
    EXPECT_EQ(judge.MayBeFlatFee(), c.client == std::string("claude-code"));
    judge.NoteAnswer(c.answer);
    EXPECT_EQ(judge.billing(), c.billing) << &c - kCases;
  }
}

TEST(BillingTest, ThePricesSettleWhatIsUnknownAndTheHostsFileSettlesAll) {
  const RequestHead head{
      .upstream = "anthropic", .host = "api.anthropic.com", .headers = {&kLogin, 1}};
  const Header plan = {"anthropic-ratelimit-unified-5h-status", "allowed"};
  Settings settings;
  settings.billing.add_endpoints()->set_subscription(false);
  BillingJudge declared(settings, head, "claude-code");
  EXPECT_EQ(declared.billing(), Billing::kPerToken);
  declared.NoteAnswer({&plan, 1});
  EXPECT_EQ(declared.billing(), Billing::kFlatFee);

  settings.subscription["anthropic"] = false;
  BillingJudge set(settings, head, "claude-code");
  set.NoteAnswer({&plan, 1});
  EXPECT_EQ(set.billing(), Billing::kPerToken);
}

class MoneyTest : public PipelineTest {
 protected:
  // False if the pipeline lets it pass unread.
  bool Exchanges(const char* method, const char* path, const std::string& answer) {
    const auto exchange =
        pipeline_->Begin({.method = method, .host = "gw", .path = path, .port = 8443});
    if (exchange == nullptr) return false;
    exchange->OnRequest(R"({"model":"gpt-5.5","input":"hi","background":true})");
    if (exchange->OnResponseHead({.status = 200})) exchange->OnResponseData(answer);
    exchange->OnEnd(Ending::kComplete);
    return true;
  }

  // The tools that the provider was offered.
  std::string TurnWith(const std::string& name, const std::string& value) {
    const auto send = [&](standin::Request request) {
      std::erase_if(request.headers,
                    [&](const auto& header) { return EqualsIgnoringCase(header.first, name); });
      request.headers.emplace_back(name, value);
      return testing::Relay(*pipeline_, provider_, request, &receipt_);
    };
    Open().Turn(send, kPlain);
    return Join(receipt_.question.tools, "");
  }
};

TEST_F(MoneyTest, ABackgroundResponseIsBilledOnceHoweverOftenItIsFetched) {
  const std::string queued = R"({"id":"resp_1","status":"queued","background":true,"usage":null})";
  const std::string done = R"({"id":"resp_1","status":"completed","background":true,
      "model":"gpt-5.5","usage":{"input_tokens":20,"output_tokens":3}})";
  Exchanges("POST", "/v1/responses", queued);
  Exchanges("GET", "/v1/responses/resp_1", queued);
  EXPECT_FALSE(Exchanges("GET", "/v1/responses/resp_1/input_items", done));
  EXPECT_EQ(sink_.count, 0);
  for (int fetch = 0; fetch < 3; ++fetch) Exchanges("GET", "/v1/responses/resp_1", done);
  EXPECT_EQ(sink_.count, 1);
  EXPECT_EQ(record().usage.value().passes.at(0).tokens.input, 20);
  EXPECT_EQ(record().port, 8443);

  // Those that nobody fetches count as unmetered: after a while, or when the agent stops.
  Exchanges("POST", "/v1/responses",
            R"(data: {"type":"response.created","response":)" + queued + "}\n\n");
  EXPECT_EQ(sink_.count, 1);
  now_ += absl::Hours(7);
  Exchanges("POST", "/v1/responses", queued);
  EXPECT_EQ(sink_.count, 2);
  EXPECT_FALSE(record().usage);
  pipeline_.reset();
  EXPECT_EQ(sink_.count, 3);
}

TEST_F(MoneyTest, BedrocksServiceTierIsReadFromItsHeader) {
  Conversation talk = Open(standin::Api::kBedrockInvoke);
  Turn(talk, {.headers = {{"X-Amzn-Bedrock-Service-Tier", "flex"}}});
  EXPECT_EQ(record().usage.value().service_tier, "flex");
}

TEST_F(MoneyTest, CallersAreRecordedOnlyIfNamedAndChooseLists) {
  Policy("current { lists { name: 'l' hosts: 'env=ci,caller:team=web' remove: 'B' } }");
  EXPECT_EQ(TurnWith("X-Team", "web"), "ABCDEF");
  EXPECT_TRUE(record().callers.empty());

  settings_.callers = {{"team", "x-team"}, {"user", "x-user", true}};
  pipeline_->Configure(settings_);
  EXPECT_EQ(TurnWith("X-Team", "web"), "ACDEF");
  EXPECT_THAT(record().callers, ElementsAre(Pair("team", "web"), Pair("user", "")));
  EXPECT_EQ(TurnWith("X-Team", "ml"), "ABCDEF");
  TurnWith("X-User", "abc");
  EXPECT_EQ(record().callers.at(1).second, "ba7816bf8f01cfea");
}

TEST_F(MoneyTest, AListForAllCallersButSomeCutsNothingWhereTheyCannotBeToldApart) {
  Policy("current { lists { name: 'l' hosts: 'caller:team!=ml' remove: 'B' } }");
  EXPECT_EQ(TurnWith("X-Team", "ml"), "ABCDEF");
}

TEST_F(MoneyTest, FrameworksAreClientsOfTheirOwnAndOlderListsStillMatchThem) {
  Policy(
      "current { lists { name: 'a' clients: 'claude-code' remove: 'A' }"
      "          lists { name: 'b' clients: 'other' remove: 'B' }"
      "          lists { name: 'c' clients: 'ai-sdk' remove: 'C' } }");
  const char* const kCases[][3] = {
      {"claude-cli/2.1.358 (external, sdk-cli)", "claude-code", "BCDEF"},
      {"claude-cli/2.1.358 (external, sdk-ts, agent-sdk/0.3.358)", "claude-agent-sdk", "BCDEF"},
      {"claude-cli/2.1.290 (external, sdk-py)", "claude-agent-sdk", "BCDEF"},
      {"ai/6.0.1 ai-sdk/provider-utils/4.0.0 runtime/node.js/20", "ai-sdk", "ADEF"},
      {"langchainjs-openai/1.0.0 ((node/v20; linux; x64))", "langchain", "ACDEF"},
      {"opencode/1.19.5 ai-sdk/provider-utils/4.0.0", "opencode", "ABCDEF"},
      {"curl/8", "other", "ACDEF"},
  };
  for (const auto& [user_agent, client, tools] : kCases) {
    EXPECT_EQ(TurnWith("User-Agent", user_agent), tools) << user_agent;
    EXPECT_EQ(record().client, client);
  }
}

}  // namespace
}  // namespace secateur::agent
