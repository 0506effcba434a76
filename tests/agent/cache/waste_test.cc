#include <algorithm>

#include "agent/api/prometheus.h"
#include "tests/agent/cache/fixture.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::testing {
namespace {

using standin::Caching;
using standin::Conversation;
using ::testing::HasSubstr;

// Opus 5.6's write less its read, in micros for ten tokens.
constexpr int64_t kMissMicros = 48;

class WasteTest : public ::testing::Test {
 protected:
  WasteTest() { host_.Configure({}); }

  v1::Event Answer() const { return *host_.LastEvents().events().rbegin(); }

  static standin::Opening Named(standin::Opening opening) {
    opening.model = "claude-opus-5";
    opening.headers = {{"x-session-id", "one"}};
    return opening;
  }

  SimulatedHost host_{Cl100kProvider()};
};

TEST_F(WasteTest, AWarmConversationWastesNothing) {
  Conversation conversation(Task(1));
  Work(host_, conversation, 5);
  EXPECT_EQ(host_.Booked().waste_micros(), 0);
  EXPECT_EQ(host_.Booked().missed_requests(), 1);
  EXPECT_GT(host_.Booked("first-request").missed_tokens(), 5000);
  EXPECT_EQ(host_.Booked().gaps_under_1m(), 4);
}

TEST_F(WasteTest, AnExpiredCacheWastesWhatWasCachedAtTheWriteLessTheRead) {
  Conversation conversation(Task(1));
  Work(host_, conversation, 3);
  const int64_t cached = host_.provider().Last().receipt.tokens.Prompt();
  host_.Wait(absl::Minutes(6));
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "expired");
  const v1::Counts expired = host_.Booked("expired");
  EXPECT_EQ(expired.missed_tokens(), cached);
  EXPECT_NEAR(expired.waste_micros(), static_cast<double>(cached * kMissMicros) / 10, 1);
  EXPECT_EQ(host_.Booked().gaps_5m_to_15m(), 1);
  EXPECT_EQ(host_.Booked().net_micros(), 0);
  EXPECT_THAT(agent::PrometheusText(host_.totals()),
              HasSubstr(R"(secateur_agent_waste_dollars_total{cause="expired"})"));
}

TEST_F(WasteTest, EachChangeInAConversationIsNamed) {
  const auto tools = [](const std::string& first, const std::string& second) {
    return fmt::format(
        R"([{{"name":"{}","input_schema":{{}}}},{{"name":"{}","input_schema":{{}}}}])", first,
        second);
  };
  const struct {
    const char* cause;
    const char* field;
    std::string value;
  } kCases[] = {
      {"system-changed", "system", R"("It is 09:01.")"},
      {"model-changed", "model", R"("claude-sonnet-5")"},
      {"tool-order", "tools", tools("Grep", "Read")},
      {"tools-changed", "tools", tools("Read", "Write")},
      {"unknown", "tool_choice", R"({"type":"any"})"},
  };
  size_t task = 0;
  for (const auto& [cause, field, value] : kCases) {
    Conversation conversation(Named(Task(++task)));
    conversation.SetField("tools", tools("Read", "Grep"));
    Work(host_, conversation, 3);
    conversation.SetField(field, value);
    Work(host_, conversation, 1);
    EXPECT_EQ(Answer().cache_miss(), cause);
    EXPECT_GT(Answer().waste_micros(), 0) << cause;
  }
}

TEST_F(WasteTest, OurOwnEditIsNamed) {
  Conversation conversation(Named(Task(1)));
  Work(host_, conversation, 3);
  host_.SetList(R"(remove: "mcp__b__*")");
  agent::Settings settings = host_.settings();
  settings.policy.set_move_generation(1);
  host_.Configure(settings);
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "our-edit");
}

TEST_F(WasteTest, ACompactionAndAMissAfterARestartWasteNothingThatIsKnown) {
  Conversation conversation(Named(Task(1)));
  Work(host_, conversation, 4);
  conversation.Compact(Filler(7, 3000));
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "compaction");
  host_.Restart();
  host_.Wait(absl::Minutes(6));
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "unknown");
  EXPECT_EQ(host_.Booked().waste_micros(), 0);
}

TEST_F(WasteTest, AProgramWithNoMarkersWastesAllThatItRepeats) {
  Conversation conversation(Task(1, Caching::kNone));
  Work(host_, conversation, 2);
  const int64_t sent = host_.provider().Last().receipt.tokens.Prompt();
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "no-breakpoints");
  EXPECT_EQ(Answer().missed_tokens(), sent);

  Conversation next(Task(2, Caching::kNone));
  Work(host_, next, 1);
  EXPECT_EQ(Answer().cache_miss(), "no-breakpoints");
  EXPECT_LT(Answer().missed_tokens(), host_.provider().Last().receipt.tokens.Prompt());
}

TEST_F(WasteTest, OneShotRequestsThatDifferOnlyInADetailAreNamed) {
  for (size_t job = 0; job < 2; ++job) {
    standin::Opening opening = Task(job);
    opening.system += fmt::format(" It is 09:0{}.", job);
    Conversation conversation(opening);
    Work(host_, conversation, 1);
  }
  EXPECT_EQ(Answer().cache_miss(), "system-changed");
  standin::Opening shuffled = Task(3);
  std::ranges::reverse(shuffled.tools);
  Conversation conversation(shuffled);
  Work(host_, conversation, 1);
  EXPECT_EQ(Answer().cache_miss(), "tool-order");
}

TEST_F(WasteTest, ApisThatCacheUnaskedHaveCausesToo) {
  for (const auto& [api, model] : {std::pair(standin::Api::kChat, "gpt-5.5"),
                                   std::pair(standin::Api::kResponses, "gpt-6.1-sol"),
                                   std::pair(standin::Api::kGemini, "gemini-2.5-pro")}) {
    standin::Opening opening = Task(1);
    opening.api = api;
    opening.model = model;
    Conversation conversation(opening);
    Work(host_, conversation, 3);
    EXPECT_EQ(Answer().cache_miss(), "") << model;
    host_.Wait(absl::Minutes(40));
    Work(host_, conversation, 1);
    EXPECT_EQ(Answer().cache_miss(), "expired") << model;
  }
}

TEST_F(WasteTest, RealClientsWasteNothingWithTheirSideRequestsAndSubagents) {
  for (const std::string_view name :
       {"claude-code-default", "claude-code-subagent", "claude-code-mcp-search",
        "claude-code-compacted", "opencode-anthropic-mcp", "codex-default"}) {
    SimulatedHost host(Cl100kProvider());
    host.Configure({});
    for (const Recorded& recorded : AllTraffic()) {
      if (recorded.name.starts_with(std::string(name) + "/")) {
        host.Send({recorded.target, recorded.body, recorded.headers});
      }
    }
    EXPECT_GT(host.Booked().cache_read_tokens(), 0) << name;
    EXPECT_EQ(host.Booked().waste_micros(), 0) << name;
  }
}

}  // namespace
}  // namespace secateur::testing
