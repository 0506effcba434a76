#include <sys/wait.h>
#include <unistd.h>

#include "agent/hostfile/host_file.h"
#include "tests/agent/cache/fixture.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::HasSubstr;

constexpr const char* kList = R"(cache: "keep-warm")";
constexpr double kLimit = 5;

// Keep-warm risks only a small share of a month's spend, so there must be some.
void Spend(SimulatedHost& host) {
  Conversation other({.api = standin::Api::kChat, .model = "gpt-5.5", .prompt = Filler(1, 20'000)});
  standin::Request request = other.Next();
  for (int i = 0; i < 300; ++i) {
    host.Send(request);
    host.provider().ForgetCache();
  }
}

// A conversation whose person has come back once, and which now waits for them again.
Conversation Attended(SimulatedHost& host, standin::Opening opening = Task(1)) {
  opening.stream = true;
  Conversation conversation(opening);
  Finish(host, conversation);
  Work(host, conversation, 3);
  Finish(host, conversation);
  return conversation;
}

class KeepWarmTest : public ::testing::Test {
 protected:
  KeepWarmTest() {
    host_.SetList(kList, kLimit);
    Spend(host_);
  }

  int64_t PingsIn(absl::Duration pause) {
    const int64_t before = host_.Booked().pings();
    host_.Wait(pause);
    return host_.Booked().pings() - before;
  }
  int64_t Stops(const char* reason) { return host_.totals().ping_stops[reason]; }

  SimulatedHost host_{Cl100kProvider()};
};

TEST(KeepWarmBillsTest, PingsCarryACacheThroughAPauseAndTheNetIsTheDifferenceInBills) {
  for (const standin::Api api :
       {standin::Api::kMessages, standin::Api::kVertex, standin::Api::kBedrockInvoke}) {
    SCOPED_TRACE(ApiName(api));
    TwoBills bills;
    bills.agent.SetList(kList, kLimit);
    bills.Play([api](SimulatedHost& host) {
      Spend(host);
      standin::Opening opening = Task(1);
      opening.api = api;
      Conversation conversation = Attended(host, opening);
      host.Wait(absl::Minutes(12));
      Work(host, conversation, 1);
    });
    const v1::Counts booked = bills.agent.Booked("keep-warm");
    EXPECT_EQ(booked.pings(), 2);
    EXPECT_EQ(booked.requests(), 0);
    EXPECT_EQ(booked.keep_warm_micros(), booked.cost_micros());
    EXPECT_EQ(bills.agent.Booked().waste_micros(), 0);
    EXPECT_GT(bills.saved(), 0);
    bills.ExpectTrueFigures();
  }
}

TEST(KeepWarmBillsTest, ItWorksWithMarkersOfOurOwnAndWithRemovedTools) {
  TwoBills bills;
  bills.agent.SetList(R"(cache: ["keep-warm", "breakpoints"] remove: "mcp__b__*")", kLimit);
  bills.Play([](SimulatedHost& host) {
    Spend(host);
    Conversation conversation = Attended(host, Task(1, standin::Caching::kNone));
    host.Wait(absl::Minutes(12));
    Work(host, conversation, 1);
  });
  EXPECT_GT(bills.agent.provider().Last().receipt.tokens.cache_read, 5000);
  bills.ExpectTrueFigures();
}

TEST(KeepWarmBillsTest, ObservedItSendsNothingAndProjectsWhatItWouldHaveNetted) {
  const auto workload = [](SimulatedHost& host) {
    Spend(host);
    Conversation conversation = Attended(host);
    for (const int minutes : {7, 2, 18, 600}) {
      host.Wait(absl::Minutes(minutes));
      Finish(host, conversation);
    }
    host.Wait(absl::Hours(5));
  };
  TwoBills enforced;
  enforced.agent.SetList(kList, kLimit);
  enforced.Play(workload);
  SimulatedHost observed(Cl100kProvider());
  observed.SetList(R"(cache: "keep-warm" mode: MODE_OBSERVE)");
  workload(observed);
  EXPECT_EQ(observed.BillMicros(), enforced.direct.BillMicros());
  EXPECT_EQ(observed.Booked().net_micros(), 0);
  EXPECT_LE(std::abs(observed.Booked().projected_net_micros() - enforced.saved()),
            std::abs(enforced.saved()) / 20);
}

TEST_F(KeepWarmTest, APingIsTheLastRequestWithNoRoomForOutput) {
  Attended(host_);
  const standin::Request last = host_.provider().Last().request;
  ASSERT_EQ(PingsIn(absl::Minutes(5)), 1);
  const standin::LogEntry ping = host_.provider().Last();
  EXPECT_EQ(ping.request.target, last.target);
  EXPECT_EQ(ping.request.headers, last.headers);
  EXPECT_THAT(ping.request.body, HasSubstr(R"("max_tokens":0)"));
  EXPECT_THAT(ping.request.body, HasSubstr(R"("stream":false)"));
  EXPECT_EQ(ping.receipt.tokens.Prompt(), ping.receipt.tokens.cache_read);
  EXPECT_EQ(host_.LastEvents().events(0).phase(), "ping");
}

TEST_F(KeepWarmTest, ItTakesBothConsentsAndAPriceByTheToken) {
  host_.SetList(kList);
  Attended(host_);
  EXPECT_EQ(host_.totals().held_bytes, 0);
  EXPECT_GT(host_.totals().unconsented_requests, 0);
  host_.SetList("", kLimit);
  Attended(host_, Task(2));
  host_.SetList(kList, kLimit);
  agent::Settings flat_fee = host_.settings();
  flat_fee.subscription["provider"] = true;
  host_.Configure(flat_fee);
  Attended(host_, Task(3));
  EXPECT_EQ(host_.totals().held_bytes, 0);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, CheaperReadsAreWorthMorePingsAndEveryPauseIsGivenUp) {
  standin::Opening dear = Task(2);
  dear.model = "claude-opus-5";
  Attended(host_, dear);
  const int64_t at_a_tenth = PingsIn(absl::Hours(5));
  Attended(host_);
  const int64_t at_a_twentieth = PingsIn(absl::Hours(5));
  EXPECT_GT(at_a_tenth, 0);
  EXPECT_GT(at_a_twentieth, at_a_tenth);
  EXPECT_LT(at_a_twentieth, 20);
  EXPECT_EQ(host_.totals().held_bytes, 0);
}

TEST_F(KeepWarmTest, AHostThatNeverComesBackLearnsThatAcrossARestart) {
  for (size_t task = 0; task < 20; ++task) {
    Attended(host_, Task(task));
    host_.Wait(absl::Hours(5));
  }
  EXPECT_LT(host_.Booked().keep_warm_micros(), host_.BillMicros() / 100);
  host_.Restart();
  Spend(host_);
  Attended(host_, Task(99));
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
  EXPECT_EQ(Stops("loss_limit"), 0);
}

TEST_F(KeepWarmTest, JobsSideRequestsAndSubagentsAreNeverPingedTwice) {
  Conversation job(Task(1));
  Work(host_, job, 5);
  Finish(host_, job);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 1);

  standin::Opening side = Task(2);
  side.tools.clear();
  Conversation title(side);
  Finish(host_, title);
  EXPECT_LE(PingsIn(absl::Hours(1)), 1);

  standin::Opening subagent = Task(3);
  subagent.headers = {{"x-claude-code-agent-id", "a1"}};
  Attended(host_, subagent);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, ARequestThatMayNotBeRepeatedEndsThePingsOfTheOneBefore) {
  Conversation conversation = Attended(host_);
  conversation.SetHeader("authorization", "AWS4-HMAC-SHA256 Credential=A/1");
  Finish(host_, conversation);
  EXPECT_EQ(host_.totals().held_bytes, 0);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, ACompactionEndsThePingsOfWhatCameBefore) {
  standin::Opening opening = Task(1);
  opening.headers = {{"x-session-id", "one"}};
  Conversation conversation = Attended(host_, opening);
  conversation.Compact("A summary.");
  Finish(host_, conversation);
  EXPECT_EQ(PingsIn(absl::Minutes(10)), 2);
  EXPECT_THAT(host_.provider().Last().request.body, HasSubstr("A summary."));
}

TEST_F(KeepWarmTest, ARequestThatTheProviderWouldRefuseAsAPingIsNotHeld) {
  standin::Opening opening = Task(1);
  opening.model = "claude-opus-5";
  Conversation conversation = Attended(host_, opening);
  conversation.SetField("thinking", R"({"type":"enabled","budget_tokens":1024})");
  Finish(host_, conversation);
  EXPECT_EQ(host_.totals().held_bytes, 0);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, ItStopsWhenTheClientsProcessHasEnded) {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  for (const auto& [process, pings] : {std::pair(child, 0), std::pair(getpid(), 1)}) {
    standin::Opening opening = Task(process);
    opening.headers = {{"proxy-user", fmt::format("claude-code.{}", process)}};
    Attended(host_, opening);
    EXPECT_EQ(PingsIn(absl::Minutes(5)), pings);
  }
  EXPECT_EQ(Stops("client_gone"), 1);
}

TEST_F(KeepWarmTest, ARefusalEndsThePingsOfThatCaller) {
  host_.ping_headers = {{std::string(standin::kAnswerHeader), R"({"status":401})"}};
  Attended(host_);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 1);
  EXPECT_EQ(host_.totals().held_bytes, 0);
  Attended(host_, Task(2));
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, APingThatWritesIsTheLastAndIsPaidFor) {
  Attended(host_);
  host_.provider().ForgetCache();
  EXPECT_EQ(PingsIn(absl::Hours(1)), 1);
  EXPECT_EQ(Stops("cache_lost"), 1);
  EXPECT_EQ(host_.Booked().cost_micros(), host_.BillMicros());
}

TEST(KeepWarmUpstreamTest, APingThatHasOutputIsTheLast) {
  standin::Options options = Cl100kProvider();
  options.ignores_token_limit = true;
  SimulatedHost host(options);
  host.SetList(kList, kLimit);
  Spend(host);
  Attended(host);
  host.Wait(absl::Hours(1));
  EXPECT_EQ(host.Booked().pings(), 1);
  EXPECT_EQ(host.totals().ping_stops["had_output"], 1);
}

TEST_F(KeepWarmTest, AHaltOrAWithdrawnConsentDropsWhatIsHeldAtOnce) {
  const agent::Settings running = host_.settings();
  agent::Settings halted = running;
  halted.policy.set_halt(v1::HALT_OBSERVE);
  agent::Settings withdrawn = running;
  withdrawn.keep_warm.daily_limit_micros = 0;
  size_t task = 0;
  for (const agent::Settings& settings : {halted, withdrawn}) {
    host_.Configure(running);
    Attended(host_, Task(++task));
    ASSERT_GT(host_.totals().held_bytes, 0);
    host_.Configure(settings);
    EXPECT_EQ(host_.totals().held_bytes, 0);
    EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
  }
}

TEST_F(KeepWarmTest, NoPingFollowsASleepThatOutlastedTheCache) {
  Attended(host_);
  host_.Sleep(absl::Minutes(6));
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
  EXPECT_EQ(Stops("too_late"), 1);
}

TEST_F(KeepWarmTest, ItBacksOffWhenARateLimitIsNear) {
  Conversation conversation = Attended(host_);
  conversation.Turn(host_.transport(),
                    {.headers = {{"anthropic-ratelimit-requests-limit", "50"},
                                 {"anthropic-ratelimit-requests-remaining", "3"}}});
  EXPECT_EQ(PingsIn(absl::Hours(1)), 0);
  EXPECT_EQ(Stops("rate_limit"), 1);
}

TEST_F(KeepWarmTest, TheDailyLimitSurvivesARestartAndEndsWithTheDay) {
  host_.SetList(kList, 0.005);
  Attended(host_);
  EXPECT_EQ(PingsIn(absl::Hours(1)), 2);
  host_.Restart();
  Attended(host_, Task(2));
  EXPECT_EQ(PingsIn(absl::Hours(24)), 0);
  EXPECT_EQ(Stops("daily_limit"), 1);
  EXPECT_LE(host_.Booked().keep_warm_micros(), 5000);
  Attended(host_, Task(3));
  EXPECT_GT(PingsIn(absl::Hours(1)), 0);
}

TEST_F(KeepWarmTest, PastTheBoundOnMemoryTheOldestGoes) {
  Attended(host_);
  agent::Settings small = host_.settings();
  small.keep_warm.memory_bytes = host_.totals().held_bytes * 3 / 2;
  host_.Configure(small);
  Attended(host_, Task(2));
  EXPECT_LE(host_.totals().held_bytes, small.keep_warm.memory_bytes);
  EXPECT_EQ(PingsIn(absl::Minutes(5)), 1);
  EXPECT_THAT(host_.provider().Last().request.body, HasSubstr("1002"));
}

TEST(KeepWarmBillsTest, ACallerThatCannotBePingedGetsTheLongLifetimeWhereThatPays) {
  TwoBills bills;
  bills.agent.SetList(kList, kLimit);
  bills.Play([](SimulatedHost& host) {
    for (size_t task = 0; task < 20; ++task) {
      standin::Opening opening = Task(task);
      opening.model = "claude-opus-5";
      opening.tools.resize(2);
      Conversation conversation(opening);
      conversation.SetField("thinking", R"({"type":"enabled","budget_tokens":1024})");
      for (int turn = 0; turn < 15; ++turn) {
        Finish(host, conversation);
        host.Wait(absl::Minutes(turn % 2 == 0 ? 1 : 20));
      }
      host.Wait(absl::Hours(2));
    }
  });
  EXPECT_EQ(bills.agent.Booked().pings(), 0);
  EXPECT_GT(bills.agent.totals().lengthened_requests, 30);
  EXPECT_GT(bills.saved(), bills.direct.BillMicros() / 10);
  bills.ExpectTrueFigures();
}

TEST(KeepWarmFileTest, TheSectionNeedsALimit) {
  const auto file = agent::ParseHostFile("keep_warm: {daily_limit: $2.50, memory_mib: 64}\n", "f");
  ASSERT_TRUE(file.ok()) << file.status();
  EXPECT_EQ(file->keep_warm.daily_limit_micros, 2'500'000);
  EXPECT_EQ(file->keep_warm.memory_mib, 64);
  for (const char* bad :
       {"keep_warm: true", "keep_warm: {memory_mib: 64}", "keep_warm: {daily_limit: -1}",
        "keep_warm: {daily_limit: lots}", "keep_warm: {daily_limit: 1, memory_mib: 0}"}) {
    EXPECT_THAT(agent::ParseHostFile(bad, "f").status().ToString(), HasSubstr("f:1")) << bad;
  }
}

}  // namespace
}  // namespace secateur::testing
