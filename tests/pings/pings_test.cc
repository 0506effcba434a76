#include <filesystem>
#include <map>

#include <absl/time/clock.h>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kSecret = "Zq7marker";

// Keep-warm risks only a small share of a month's spend, so there must be some.
void Spend(const ProxyService& agent, StandIn& stand_in) {
  const standin::Conversation other({.api = standin::Api::kChat,
                                     .tools = standin::SampleTools({"Read"}, 200'000),
                                     .model = "gpt-5.5"});
  for (int i = 0; i < 10; ++i) {
    ASSERT_EQ(agent.To("openai")(other.Next()).status, 200);
    stand_in.provider.ForgetCache();
  }
}

TEST(PingsTest, APingCarriesTheCacheThroughAPauseAndLeavesNoTrace) {
  Home home;
  StandIn stand_in;
  UpProcess up(home, stand_in,
               {"--config", home.Write("host.yaml", "keep_warm: {daily_limit: 1}\n")});
  home.Ok({"lists", "set", "default", "--cache", "keep-warm"});
  up.AwaitList("default", 1);
  Spend(up, stand_in);

  standin::Conversation talk(
      {.tools = standin::SampleTools({"Read", "Edit"}, 20'000), .stream = true, .prompt = kSecret});
  talk.SetHeader("x-api-key", kSecret);
  for (int turn = 0; turn < 2; ++turn) ASSERT_EQ(talk.Turn(up.To("anthropic"), {}).status, 200);
  const int64_t cached = stand_in.provider.Last().receipt.tokens.Prompt();
  absl::SleepFor(absl::Minutes(5) + absl::Seconds(15));

  const standin::LogEntry ping = stand_in.provider.Last();
  EXPECT_THAT(ping.request.body, HasSubstr(R"("max_tokens":0)"));
  EXPECT_EQ(standin::FindHeader(ping.request.headers, "x-api-key"), kSecret);
  EXPECT_EQ(ping.receipt.tokens, standin::Tokens{.cache_read = cached});
  ASSERT_EQ(talk.Turn(up.To("anthropic"), {}).status, 200);
  EXPECT_EQ(stand_in.provider.Last().receipt.tokens.cache_read, cached);

  ASSERT_TRUE(WaitUntil([&] { return IntAt(home.OkJson({"usage"}), "/totals/requests") == 13; }));
  const Json totals = home.OkJson({"usage"}).at("totals");
  EXPECT_EQ(IntAt(totals, "/pings"), 1);
  EXPECT_EQ(IntAt(totals, "/costMicros"), stand_in.provider.GetBill().Micros());
  // A miss costs 24 times what the ping did, at this model's rates.
  EXPECT_NEAR(IntAt(totals, "/netMicros"), 23 * IntAt(totals, "/keepWarmMicros"), 25);

  std::map<std::string, std::string> traces;
  for (const char* command : {"status", "events", "usage", "waste"}) {
    traces[command] = home.Ok({command});
    fmt::print("$ secateur {}\n{}\n", command, traces[command]);
  }
  EXPECT_THAT(traces["events"], ContainsRegex("ping +send +keep-warm"));
  EXPECT_THAT(traces["status"], HasSubstr("held for pings"));
  home.Ok({"halt"});
  EXPECT_TRUE(
      WaitUntil([&] { return home.Ok({"status"}).find("held for pings") == std::string::npos; }));
  EXPECT_EQ(up.Stop(), 0);
  traces["log"] = up.process().Out() + up.process().Err();
  for (const auto& file : std::filesystem::recursive_directory_iterator(home.path())) {
    if (file.is_regular_file()) traces[file.path()] = Contents(file.path());
  }
  for (const auto& [place, text] : traces) EXPECT_THAT(text, Not(HasSubstr(kSecret))) << place;
}

}  // namespace
}  // namespace secateur::testing
