#include "tests/agent/cache/fixture.h"

namespace secateur::testing {
namespace {

using standin::Api;
using standin::Caching;
using standin::Conversation;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kList = R"(cache: "breakpoints")";

std::function<void(SimulatedHost&)> Jobs(int jobs, int turns, Api api = Api::kMessages) {
  return [=](SimulatedHost& host) {
    for (int job = 0; job < jobs; ++job) {
      standin::Opening opening = Task(absl::ToUnixSeconds(host.now()), Caching::kNone);
      opening.api = api;
      Conversation conversation(opening);
      Work(host, conversation, turns);
      host.Wait(absl::Minutes(10));
    }
  };
}

TEST(BreakpointsTest, AProgramWithNoMarkersIsCachedOnEveryPlatform) {
  for (const Api api : {Api::kMessages, Api::kVertex, Api::kBedrockInvoke, Api::kConverse}) {
    SCOPED_TRACE(ApiName(api));
    TwoBills bills;
    bills.agent.SetList(kList);
    bills.Play(Jobs(1, 20, api));
    EXPECT_EQ(bills.agent.provider().GetBill().refused_requests, 0);
    EXPECT_GT(bills.saved(), bills.direct.BillMicros() * 3 / 4);
    bills.ExpectTrueFigures();
    EXPECT_EQ(bills.agent.Booked("breakpoints").net_micros(), bills.agent.Booked().net_micros());
  }
}

TEST(BreakpointsTest, APromptThatComesOnceIsSentAsItIs) {
  TwoBills bills;
  bills.agent.SetList(kList);
  bills.Play(Jobs(5, 1));
  EXPECT_EQ(bills.saved(), 0);
  EXPECT_EQ(bills.agent.provider().Last().request.body,
            bills.direct.provider().Last().request.body);
}

TEST(BreakpointsTest, OneShotRequestsCacheOnlyWhatTheyShare) {
  TwoBills bills;
  bills.agent.SetList(kList);
  bills.Play([](SimulatedHost& host) {
    for (size_t job = 0; job < 10; ++job) {
      Conversation conversation(Task(job, Caching::kNone));
      Work(host, conversation, 1);
    }
  });
  const standin::Tokens last = bills.agent.provider().Last().receipt.tokens;
  EXPECT_GT(last.cache_read, 5000);
  EXPECT_EQ(last.short_write, 0);
  bills.ExpectTrueFigures();
}

TEST(BreakpointsTest, ACallerWhoseWritesGoUnreadPaysForOneAndIsCachedOnceItChanges) {
  TwoBills bills;
  bills.agent.SetList(kList);
  bills.Play(Jobs(30, 2));
  EXPECT_EQ(bills.agent.totals().marked_requests, 1);
  EXPECT_LT(-bills.saved(), bills.direct.BillMicros() / 100);
  bills.ExpectTrueFigures();

  bills.Play(Jobs(2, 20));
  EXPECT_GT(bills.agent.provider().Last().receipt.tokens.cache_read, 15'000);
  bills.ExpectTrueFigures();
}

TEST(BreakpointsTest, AnUpstreamThatNeverReadsWhatItWroteIsGivenUp) {
  SimulatedHost host(Cl100kProvider());
  host.SetList(kList);
  Conversation conversation(Task(1, Caching::kNone));
  for (int turn = 0; turn < 30; ++turn) {
    Work(host, conversation, 1);
    host.provider().ForgetCache();
  }
  EXPECT_LE(host.totals().marked_requests, 2);
}

TEST(BreakpointsTest, OwnMarkersShortPromptsAndSignedBodiesAreLeftAlone) {
  standin::Opening brief = Task(1, Caching::kNone);
  brief.model = "claude-haiku-4-5";
  brief.tools.resize(1);
  standin::Opening is_signed = Task(2, Caching::kNone);
  is_signed.headers = {{"authorization", "AWS4-HMAC-SHA256 Credential=A/1"}};
  standin::Opening retried = Task(3, Caching::kNone);
  retried.headers = {{"anthropic-beta", "fallback-credit-2026-07-01"}};
  for (const standin::Opening& opening : {Task(0), brief, is_signed, retried}) {
    SimulatedHost host(Cl100kProvider());
    host.SetList(kList);
    Conversation conversation(opening);
    Work(host, conversation, 2);
    const standin::Request next = conversation.Next();
    host.Send(next);
    EXPECT_EQ(host.provider().Last().request.body, next.body);
  }
}

TEST(BreakpointsTest, TextGivenAsAStringIsMarkedAndThinkingStaysValid) {
  SimulatedHost host(Cl100kProvider());
  host.SetList(kList);
  const std::string body = fmt::format(
      R"({{"model":"claude-opus-5-6","max_tokens":9,"system":"{}","messages":[ {{"role":"user","content":"Hi \"you\""}} ]}})",
      fmt::format("{:a>20000}", ""));
  for (int i = 0; i < 3; ++i) ASSERT_EQ(host.Send({"/v1/messages", body}).status, 200);
  EXPECT_THAT(
      host.provider().Last().request.body,
      HasSubstr(
          R"("content":[{"type":"text","text":"Hi \"you\"","cache_control":{"type":"ephemeral"}}]})"));
  EXPECT_EQ(host.provider().Last().receipt.tokens.input, 0);
}

TEST(BreakpointsTest, AnUpstreamThatRefusesMarkersGetsTheRequestWithoutAndIsRemembered) {
  standin::Options options = Cl100kProvider();
  options.refuses_cache_markers = true;
  SimulatedHost host(options);
  host.SetList(R"(cache: "breakpoints" remove: "mcp__b__*")");
  Conversation conversation(Task(1, Caching::kNone));
  Work(host, conversation, 6);
  EXPECT_EQ(host.provider().GetBill().refused_requests, 1);
  EXPECT_THAT(host.provider().Last().request.body, Not(HasSubstr("mcp__b__one")));
  EXPECT_EQ(host.totals().fallbacks, 1);
  EXPECT_EQ(host.Booked("breakpoints").net_micros(), 0);
}

TEST(BreakpointsTest, AClientsOwnErrorDoesNotSwitchThemOff) {
  SimulatedHost host(Cl100kProvider());
  host.SetList(kList);
  Conversation conversation(Task(1, Caching::kNone));
  Work(host, conversation, 3);
  EXPECT_EQ(conversation.Turn(host.transport(), {.status = 400}).status, 400);
  Work(host, conversation, 1);
  EXPECT_GT(host.provider().Last().receipt.tokens.cache_read, 5000);
}

TEST(BreakpointsTest, APromptThatIsTooLongIsNotSentAgainWithoutThem) {
  SimulatedHost host(Cl100kProvider());
  host.SetList(kList);
  Conversation conversation(Task(1, Caching::kNone));
  Work(host, conversation, 3);
  conversation.Turn(host.transport(), {.text = "prompt is too long", .status = 400});
  EXPECT_THAT(host.provider().Last().request.body, HasSubstr("cache_control"));
  EXPECT_EQ(host.provider().GetBill().refused_requests, 1);
}

TEST(BreakpointsTest, WithRemovalNoTokenIsCreditedTwice) {
  TwoBills bills;
  bills.agent.SetList(R"(cache: "breakpoints" remove: "mcp__*")");
  bills.Play(Jobs(2, 10));
  bills.ExpectTrueFigures();
  EXPECT_GT(bills.agent.Booked("remove").net_micros(), 0);
  EXPECT_GT(bills.agent.Booked("breakpoints").net_micros(), 0);
}

TEST(BreakpointsTest, ObservedOrHaltedTheyChangeNothingAndProjectWhatEnforcingNets) {
  TwoBills enforced;
  enforced.agent.SetList(kList);
  enforced.Play(Jobs(2, 10));
  for (const bool halted : {false, true}) {
    SimulatedHost host(Cl100kProvider());
    host.SetList(halted ? kList : R"(cache: "breakpoints" mode: MODE_OBSERVE)");
    agent::Settings settings = host.settings();
    if (halted) settings.policy.set_halt(v1::HALT_OBSERVE);
    host.Configure(settings);
    Jobs(2, 10)(host);
    EXPECT_EQ(host.BillMicros(), enforced.direct.BillMicros());
    EXPECT_EQ(host.Booked().net_micros(), 0);
    EXPECT_LE(std::abs(host.Booked().projected_net_micros() - enforced.saved()),
              enforced.saved() / 20);
  }
}

}  // namespace
}  // namespace secateur::testing
