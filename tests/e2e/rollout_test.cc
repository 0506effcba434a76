// Rollouts, and the advice that starts them, with real servers and agents.
#include <mutex>

#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include "common/base/text.h"
#include "common/http/listener.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// One conversation of one turn. Returns what the provider was offered.
standin::Question Talk(const ProxyService& agent, const StandIn& stand_in,
                       const standin::Answer& answer = {}) {
  static int count = 0;
  standin::Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "WebFetch"}),
                              .prompt = fmt::format("Task {}", ++count)});
  EXPECT_EQ(talk.Turn(agent.To("anthropic"), answer).status, 200);
  return stand_in.provider.Last().receipt.question;
}

TEST(RolloutTest, ATimedChangeLandsAtItsTimeAndNotBefore) {
  Home home;
  StandIn stand_in;
  ServerProcess server(home);
  AgentProcess agent(home, stand_in, server.JoinFlags());
  const absl::Time at = absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now()) + 4);
  home.Ok({"rollout", "start", "laptops", "--remove", "Workflow", "--at", absl::FormatTime(at)});
  ASSERT_TRUE(WaitUntil([&] { return !Talk(agent, stand_in).Offers("Workflow"); }));
  EXPECT_GE(absl::Now(), at);
  fmt::print("pruned {} after its time\n", absl::FormatDuration(absl::Now() - at));
  EXPECT_THAT(home.Ok({"rollout", "status", "--watch"}), HasSubstr("list laptops: done"));
}

TEST(RolloutTest, AWallClockTimeIsInTheUsersZoneOrRefused) {
  Home home;
  const ServerProcess server(home);
  const Arguments start{"rollout", "start", "l", "--remove", "A", "--at", "2099-07-01 09:00"};
  home.environment["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3";
  EXPECT_THAT(home.Cli(start).err, HasSubstr("--tz"));
  home.environment["TZ"] = "Europe/Berlin";
  EXPECT_THAT(home.Ok(start), HasSubstr("Wed 2099-07-01 09:00 CEST"));
  EXPECT_THAT(home.Ok({"rollout", "start", "l", "--also-remove", "B"}),
              AllOf(HasSubstr("queued"), HasSubstr("NOT BEFORE")));
}

TEST(RolloutTest, AChangeThatTheProviderRejectsRollsBackUnseen) {
  std::mutex mutex;
  std::string notices;
  http::Routes routes;
  routes.Add("POST", "/hook", [&](const http::Request& request) {
    const std::scoped_lock lock(mutex);
    notices += request.body;
    return http::TextResponse(200, "ok");
  });
  ASSERT_OK_AND_ASSIGN(const auto hook, http::Listener::Start({}, std::move(routes)));
  Home home;
  StandIn stand_in;
  ServerProcess server(home, {"--webhook", "http://" + hook->address().ToString() + "/hook"});
  AgentProcess canary(home, stand_in, server.JoinFlags({"--label", "ring=canary"}), "canary");
  AgentProcess other(home, stand_in, server.JoinFlags(), "other");
  const std::string file = home.Write("fleet.yaml", R"(lists:
  - name: laptops
    remove: [Workflow]
    rollout:
      steps: ["ring=canary:1h", 100%]
)");
  ASSERT_TRUE(WaitUntil([&] { return home.Cli({"apply", "-f", file}).exit_code == 0; }));
  ASSERT_TRUE(WaitUntil([&] { return !Talk(canary, stand_in).Offers("Workflow"); }));
  EXPECT_TRUE(Talk(other, stand_in).Offers("Workflow"));
  EXPECT_TRUE(WaitUntil([&] {
    return home.Ok({"rollout", "status"}).find("1 of 1 converged") != std::string::npos;
  }));
  EXPECT_THAT(home.Ok({"rollout", "status"}), HasSubstr("inconclusive (too little traffic"));

  for (int i = 0; i < 20; ++i) {
    Talk(canary, stand_in, {.needs = {"Workflow"}});
    Talk(other, stand_in, {.needs = {"Workflow"}});
  }
  ASSERT_TRUE(WaitUntil([&] {
    const std::scoped_lock lock(mutex);
    return notices.find("was rolled back") != std::string::npos;
  }));
  EXPECT_THAT(
      home.Ok({"rollout", "status"}),
      AllOf(HasSubstr("rolled back"), HasSubstr("without Workflow"), HasSubstr("fell back")));
  EXPECT_THAT(home.Ok({"audit-log"}), HasSubstr("rollout.rollback"));
  EXPECT_THAT(home.Cli({"apply", "-f", file}).out, HasSubstr("held back"));
  EXPECT_TRUE(WaitUntil([&] { return Talk(canary, stand_in).Offers("Workflow"); }));
}

TEST(RecommendTest, ANewUserIsToldWhatToCutAndTheGateCatchesALateCall) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  Talk(up, stand_in, {.calls = {{"WebFetch"}}});
  for (int i = 0; i < 20; ++i) Talk(up, stand_in);
  Json advice;
  ASSERT_TRUE(WaitUntil([&] {
    advice = home.OkJson({"tools", "recommend"});
    return !advice.at("remove").as_array().empty();
  }));
  EXPECT_EQ(standin::Print(advice.at("remove")), R"(["Workflow"])");
  EXPECT_GT(IntAt(advice, "/monthlyMicros"), 0);
  EXPECT_THAT(home.Ok({"tools"}), HasSubstr("WebFetch"));
  EXPECT_THAT(home.Ok({"tools", "audit", "--agent"}), HasSubstr("in 3 tools"));
  EXPECT_THAT(home.Cli({"lists", "set", "l", "--remove", "WebFetch"}).err, HasSubstr("--force"));

  const Arguments words = SplitList(TextAt(advice, "/command"), ' ');
  home.Ok({words.begin() + 1, words.end()});
  ASSERT_TRUE(WaitUntil([&] {
    return IntAt(home.OkJson({"rollout", "status"}), "/rollouts/0/convergedHosts") == 1;
  }));
  EXPECT_TRUE(Talk(up, stand_in, {.calls = {{"Workflow"}}}).Offers("Workflow"));
  EXPECT_TRUE(WaitUntil([&] {
    return home.Ok({"rollout", "status"}).find("Workflow was called once") != std::string::npos;
  }));

  home.Ok({"tools", "scan", "--all", "--force", "--dir",
           SourcePath("tests/data/transcripts/claude-code"), "--list", "scanned"});
  EXPECT_THAT(home.Ok({"lists", "show", "scanned"}), HasSubstr("observe"));
  EXPECT_THAT(home.Ok({"lists", "export", "scanned", "--client", "claude-code"}),
              HasSubstr(R"("NotebookEdit")"));
}

TEST(RecommendTest, SaysWhyNothingIsCutWhereOthersKeepTheCacheWarm) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  standin::Opening opening{.tools = standin::SampleTools({"Read", "Workflow"}),
                           .system = standin::SampleTools({"System"}, 40'000)[0].description};
  stand_in.provider.Handle(standin::Conversation(opening).Next());
  for (int i = 0; i < 20; ++i) {
    opening.prompt = fmt::format("Task {}", i);
    standin::Request request = standin::Conversation(opening).Next();
    absl::StrReplaceAll({{R"("ephemeral")", R"("ephemeral","scope":"global")"}}, &request.body);
    ASSERT_EQ(up.To("anthropic")(request).status, 200);
  }
  std::string advice;
  ASSERT_TRUE(WaitUntil([&] {
    advice = home.Ok({"tools", "recommend"});
    return advice.find("prompt cache that others keep warm") != std::string::npos;
  })) << advice;
  EXPECT_THAT(advice, AllOf(HasSubstr("no cut is advised"), Not(HasSubstr("rollout start"))));
  fmt::print("{}{}", advice, home.Ok({"tools"}));
}

TEST(ExportTest, AGlobCoversAToolThatWasOfferedAMomentAgo) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in);
  home.Ok({"lists", "set", "l", "--remove", "Work*"});
  standin::Conversation talk({.tools = standin::SampleTools({"Read", "Workflow"}),
                              .headers = {{"User-Agent", "claude-cli/2.1.0 (external, cli)"}}});
  ASSERT_EQ(talk.Turn(up.To("anthropic"), {}).status, 200);
  ASSERT_TRUE(WaitUntil([&] { return IntAt(up.Api("/v1/usage"), "/totals/requests") == 1; }));
  EXPECT_THAT(home.Ok({"lists", "export", "l", "--client", "claude-code"}),
              HasSubstr(R"("Workflow")"));
}

}  // namespace
}  // namespace secateur::testing
