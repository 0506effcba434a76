#include "demo/standin/provider.h"

#include <future>

#include "common/codec/encoder.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::standin {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Answer kReads{.text = "Let me look at that file first.",
                    .calls = {{"Read", R"({"a":"b c"})"}}};
constexpr char kBound[] = "The block is bound to a different conversation";

class ProviderTest : public ::testing::Test {
 protected:
  Receipt Turn(Conversation& talk, const Answer& answer = kReads) {
    talk.Turn([this](const Request& request) { return provider_.Handle(request); }, answer);
    return provider_.Last().receipt;
  }

  // With the first `from` of its body replaced.
  Receipt SendChanged(const Conversation& talk, std::string_view from, std::string_view to) {
    Request request = talk.Next();
    request.body.replace(request.body.find(from), from.size(), to);
    provider_.Handle(request);
    return provider_.Last().receipt;
  }

  const std::vector<Tool> tools_ = SampleTools({"Read", "Edit", "Workflow"}, 8000);
  absl::Time now_ = absl::UnixEpoch();
  Provider provider_{{.clock = [this] { return now_; }}};
};

TEST_F(ProviderTest, EveryApiHoldsAConversationWholeAndStreamedAlike) {
  for (const Api api : kEveryApi) {
    SCOPED_TRACE(ApiName(api));
    std::vector<int64_t> sizes;
    for (const bool stream : {false, true}) {
      now_ += absl::Hours(24);
      Conversation talk({.api = api, .tools = tools_, .stream = stream});
      const Receipt first = Turn(talk);
      ASSERT_EQ(first.error, "");
      EXPECT_THAT(first.question.tools, ElementsAre("Read", "Edit", "Workflow"));
      EXPECT_EQ(first.tokens.cache_read, 0);
      EXPECT_GT(first.nanos, 0);
      EXPECT_EQ(Turn(talk, {.think = true, .encoding = "gzip"}).error, "");
      const Receipt third = Turn(talk);
      EXPECT_EQ(third.question.assistant_turns, 2);
      EXPECT_GT(third.tokens.cache_read, first.tokens.Prompt() - 128);
      sizes.push_back(third.tokens.Prompt());
    }
    EXPECT_EQ(sizes[0], sizes[1]);
  }
}

TEST_F(ProviderTest, AcceptsAllThatRealClientsSent) {
  int count = 0;
  for (const testing::Recorded& recorded : testing::AllTraffic()) {
    const std::string& name = recorded.name;
    SCOPED_TRACE(name);
    const Request request = testing::Replayed(name);
    EXPECT_EQ(provider_.Handle(request).status, 200) << provider_.Last().receipt.error;
    if (provider_.Last().receipt.question.counts_tokens || !name.ends_with("01")) continue;
    ASSERT_OK_AND_ASSIGN(Conversation talk, Conversation::Resume(request));
    for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(Turn(talk).error, "");
    ++count;
  }
  EXPECT_GT(count, 15);
}

TEST_F(ProviderTest, BillsEachTierAtItsRate) {
  Conversation talk({.tools = tools_, .model = "claude-opus-5", .caching = Caching::kLong});
  const Tokens first = Turn(talk).tokens;
  const Tokens second = Turn(talk).tokens;
  EXPECT_EQ(first.long_write, first.Prompt());
  EXPECT_EQ(second.cache_read, first.long_write);
  EXPECT_EQ(provider_.GetBill().nanos, (first.long_write + second.long_write) * 10'000 +
                                           second.cache_read * 500 +
                                           (first.output + second.output) * 25'000);
  Conversation unknown({.model = "claude-opus-9"});
  EXPECT_EQ(Turn(unknown).nanos, std::nullopt);
  EXPECT_EQ(provider_.GetBill().unpriced_requests, 1);
}

TEST_F(ProviderTest, CacheLastsItsLifetimeFromTheLastUse) {
  const struct {
    Api api;
    Caching caching;
    absl::Duration lifetime;
  } kCases[] = {{Api::kMessages, Caching::kShort, absl::Minutes(5)},
                {Api::kConverse, Caching::kLong, absl::Hours(1)},
                {Api::kResponses, Caching::kShort, absl::Minutes(30)},
                {Api::kResponses, Caching::kLong, absl::Hours(12)},
                {Api::kGemini, Caching::kShort, absl::Minutes(5)}};
  for (const auto& c : kCases) {
    SCOPED_TRACE(ApiName(c.api));
    Conversation talk({.api = c.api, .tools = tools_, .caching = c.caching});
    Turn(talk);
    for (int i = 0; i < 2; ++i) {
      now_ += c.lifetime;
      EXPECT_GT(Turn(talk).tokens.cache_read, 0);
    }
    now_ += c.lifetime + absl::Seconds(1);
    EXPECT_EQ(Turn(talk).tokens.cache_read, 0);
    now_ += absl::Hours(24);
  }
}

TEST_F(ProviderTest, CachesOnlyAnUnchangedPrefixOfSomeSize) {
  Conversation talk({.tools = tools_, .model = "claude-opus-5"});
  Turn(talk);
  EXPECT_EQ(SendChanged(talk, "Workflow:", "Workflow!").tokens.cache_read, 0);
  Conversation small({.tools = SampleTools({"Read"}, 100)});
  const Tokens tokens = Turn(small).tokens;
  EXPECT_EQ(tokens.input, tokens.Prompt());
  Conversation unmarked({.tools = tools_, .model = "claude-opus-5", .caching = Caching::kNone});
  EXPECT_EQ(Turn(unmarked).tokens.cache_read, 0);
}

TEST_F(ProviderTest, DeferredToolsCostNothingUntilReferredToAndImagesCostAFlatCount) {
  std::vector<Tool> tools = tools_;
  tools.push_back({"Late", std::string(4000, 'x'), "{}", true});
  Conversation plain({.tools = tools_});
  Conversation talk({.tools = tools});
  EXPECT_EQ(Turn(talk).tokens.Prompt(), Turn(plain).tokens.Prompt());
  EXPECT_EQ(SendChanged(talk, "xxx", "yyy").error, "");
  talk.ReferToTool("Late");
  plain.ShowImage(500'000);
  EXPECT_NEAR(Turn(talk).tokens.Prompt() - Turn(plain).tokens.Prompt(), 1000 - kTokensAnImage, 30);
  EXPECT_THAT(SendChanged(talk, "xxx", "yyy").error, HasSubstr(kBound));
}

TEST_F(ProviderTest, ThinkingIsBoundToToolsSystemAndEarlierMessages) {
  for (const Api api : {Api::kMessages, Api::kConverse}) {
    Conversation talk({.api = api, .tools = tools_, .model = "claude-opus-5-6"});
    Turn(talk);
    for (const char* text : {"Workflow:", "coding agent", "failing test"}) {
      EXPECT_THAT(SendChanged(talk, text, "other").error,
                  ::testing::StartsWith("messages.1.content.0: Invalid `signature` in `thinking` "
                                        "block. The block is bound to a different conversation."));
    }
    EXPECT_EQ(SendChanged(talk, R"("ok")", R"( "fine" )").error, "");
  }
  EXPECT_EQ(provider_.GetBill().refused_requests, 6);
}

TEST_F(ProviderTest, OnlyThinkingFromTheMiddleMustStay) {
  Conversation talk({.tools = tools_});
  for (int i = 0; i < 3; ++i) Turn(talk);
  for (const size_t message : {1, 3, 5}) {
    Request request = talk.Next();
    Json body = *Parse(request.body);
    Array& content = body.at("messages").at(message).at("content").as_array();
    content.erase(content.begin());
    request.body = Print(body);
    EXPECT_EQ(provider_.Handle(request).status, message == 3 ? 400 : 200);
  }
}

TEST_F(ProviderTest, StaleThinkingIsDroppedOnRequestAndCheckedWhenCounting) {
  Conversation talk({.tools = tools_});
  Turn(talk);
  talk.SetField("system", R"("Another.")");
  Request count = talk.Next();
  count.target += "/count_tokens";
  EXPECT_THAT(provider_.Handle(count).Body(), HasSubstr(kBound));
  talk.SetField("thinking",
                R"({"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}})");
  EXPECT_THAT(Turn(talk).error, HasSubstr("Extra inputs"));
  talk.SetHeader("anthropic-beta", "thinking-binding-controls-2026-08-01");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Turn(talk).stale_thinking_blocks, 1);
  EXPECT_THAT(provider_.Last().response.Body(), HasSubstr("thinking_dropped"));
}

TEST_F(ProviderTest, RefusesWhatVendorsRefuse) {
  const std::string gemini_config = R"({"functionCallingConfig":{"allowedFunctionNames":["X"]}})";
  const struct {
    Api api;
    std::vector<std::pair<std::string, std::string>> fields;
    const char* error;
  } kCases[] = {
      {Api::kVertex, {{"tools", R"([{"name":"A","defer_loading":true}])"}}, "At least one tool"},
      {Api::kVertex,
       {{"tools", R"([{"name":"A","defer_loading":true,"cache_control":{}}])"}},
       "cannot have both"},
      {Api::kVertex, {{"tools", ""}, {"tool_choice", R"({"type":"auto"})"}}, "may only be"},
      {Api::kVertex, {{"tool_choice", R"({"type":"tool","name":"X"})"}}, "'X' not found"},
      {Api::kMessages, {{"tool_choice", R"({"type":"any"})"}}, "forced"},
      {Api::kVertex, {{"mcp_servers", R"([{"name":"s"}])"}}, "exactly one"},
      {Api::kVertex, {{"system", R"([{"type":"tool_reference","tool_name":"X"}])"}}, "reference"},
      {Api::kVertex,
       {{"system", R"([{"cache_control":{}},{"cache_control":{}},{"cache_control":{}}])"}},
       "maximum of 4"},
      {Api::kVertex, {{"system", R"([{"cache_control":{"ttl":"1h"}}])"}}, "must not come after"},
      {Api::kChat, {{"tools", "[]"}}, "empty array"},
      {Api::kChat, {{"tools", ""}, {"parallel_tool_calls", "true"}}, "only allowed when"},
      {Api::kChat, {{"tool_choice", R"({"type":"function","function":{"name":"X"}})"}}, "'X'"},
      {Api::kLegacyFunctions, {{"function_call", R"({"name":"X"})"}}, "'X'"},
      {Api::kResponses,
       {{"tool_choice", R"({"type":"allowed_tools","tools":[{"type":"web_search"}]})"}},
       "'web_search' not found"},
      {Api::kGemini,
       {{"tools", R"([{"googleSearch":{}}])"}, {"toolConfig", gemini_config}},
       "set w"},
      {Api::kGemini, {{"toolConfig", gemini_config}}, "'X'"},
      {Api::kGemini, {{"tools", R"([{"function_declarations":[]}])"}}, "one_of"},
      {Api::kGemini, {{"cachedContent", R"("c")"}}, "CachedContent"},
      {Api::kConverse, {{"toolConfig", ""}}, "toolConfig field must be defined"},
      {Api::kConverse, {{"toolConfig", R"({"tools":[{"cachePoint":{}}]})"}}, "nothing available"},
  };
  for (const auto& c : kCases) {
    Conversation talk({.api = c.api, .tools = tools_});
    Turn(talk);
    for (const auto& [key, value] : c.fields) talk.SetField(key, value);
    const Receipt receipt = Turn(talk);
    EXPECT_EQ(receipt.status, 400) << c.error;
    EXPECT_THAT(receipt.error, HasSubstr(c.error));
  }
}

TEST_F(ProviderTest, ReadsOddButValidJsonAndCompressedBodies) {
  const Conversation talk({.tools = tools_});
  EXPECT_EQ(SendChanged(talk, "Fix", R"(\ud83d \\ud83d \ud83d\ude00 \udc00)").error, "");
  EXPECT_EQ(SendChanged(talk, R"("object")", "[1e400,-9223372036854776000]").error, "");
  EXPECT_THAT(SendChanged(talk, "4096", "04096").error, HasSubstr("not valid JSON"));
  Request request = talk.Next();
  request.body = codec::Encode(codec::Coding::kZstd, request.body);
  request.headers.emplace_back("Content-Encoding", "zstd");
  EXPECT_EQ(provider_.Handle(request).status, 200);
}

TEST_F(ProviderTest, FollowsItsScriptAndFailsAsTold) {
  ASSERT_OK_AND_ASSIGN(Script script, ScriptFromJson(R"([{"needs":["Bash"]}])"));
  provider_.SetScript(script);
  EXPECT_THAT(testing::ErrorOf(ScriptFromJson(R"([{"txet":""}])")), HasSubstr("`txet`"));
  for (const Api api : kEveryApi) {
    Conversation talk({.api = api, .tools = tools_, .stream = true});
    EXPECT_THAT(provider_.Handle(talk.Next()).Body(), HasSubstr("'Bash' not found"));
    EXPECT_EQ(Turn(talk, {.status = 429}).status, 429);
    EXPECT_FALSE(talk.Hear(provider_.Handle(talk.Next({.at_chunk = 1, .fail = true}))).ok());
  }
}

TEST(ServerTest, HoldsAnAnswerUntilReleasedAndBreaksOneOff) {
  testing::StandIn stand_in;
  const Transport transport = OverHttp(stand_in.server->url());
  Conversation talk({.stream = true});
  auto held = std::async([&] { return talk.Turn(transport, {.at_chunk = 2, .hold = true}); });
  ASSERT_TRUE(testing::WaitUntil([&] { return stand_in.provider.GetBill().requests == 1; }));
  EXPECT_EQ(held.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  stand_in.server->Release();
  EXPECT_EQ(held.get().Body(), stand_in.provider.Last().response.Body());
  EXPECT_EQ(transport(talk.Next({.at_chunk = 2, .break_off = true})).status, 0);
  EXPECT_EQ(testing::IntAt(testing::GetJson(stand_in.server->url() + "/standin/bill"), "/nanos"),
            stand_in.provider.GetBill().nanos);
}

}  // namespace
}  // namespace secateur::standin
