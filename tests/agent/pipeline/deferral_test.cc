#include <boost/json.hpp>
#include <fmt/format.h>

#include "common/base/text.h"
#include "tests/agent/pipeline/fixture.h"

namespace secateur::agent {
namespace {

using standin::Api;
using ::testing::HasSubstr;
using ::testing::Not;

standin::Answer Loads(const std::string& names, const std::string& loader = "load_tools") {
  return {.calls = {{loader, fmt::format(R"({{"names":[{}]}})", names)}}};
}

class DeferralTest : public PipelineTest {
 protected:
  explicit DeferralTest(standin::Options options = {}) : PipelineTest(std::move(options)) {
    Defer("'*'");
  }

  void Defer(const std::string& names, const std::string& rest = "") {
    Policy("current { lists { name: 'l' keep: 'A' defer: [" + names + "] } }" + rest);
  }

  static std::vector<standin::Tool> Tools(const std::string& loader) {
    std::vector<standin::Tool> tools =
        standin::SampleTools({"A", "mcp__x__b", "mcp__x__c", "mcp__y__d"}, 6000);
    if (!loader.empty()) {
      tools.push_back({loader, "Loads.", R"({"type":"object","properties":{"names":{}}})"});
    }
    return tools;
  }
  static Conversation OpenWith(const std::string& loader, Api api = Api::kMessages,
                               const char* model = "", const char* host = "api.anthropic.com") {
    return Conversation(
        {.api = api, .tools = Tools(loader), .model = model, .headers = {{"Host", host}}});
  }

  // The tools whose definitions the model had.
  std::string Shown() const {
    std::string shown;
    for (const std::string& tool : receipt_.question.tools) {
      if (receipt_.question.Shows(tool)) shown += (shown.empty() ? "" : " ") + tool;
    }
    return shown;
  }
  std::string Show(Conversation& conversation, const standin::Answer& answer) {
    return Turn(conversation, answer) == "400" ? receipt_.error : Shown();
  }
};

TEST_F(DeferralTest, EachApiLoadsAToolInItsOwnWayAndGoesOnAtAnotherAgent) {
  const struct {
    Api api;
    const char* model;
    Loading loading;
  } kCases[] = {
      {Api::kMessages, "claude-opus-5-6", Loading::kByReference},
      {Api::kVertex, "claude-sonnet-4-5", Loading::kByReference},
      {Api::kBedrockInvoke, "anthropic.claude-sonnet-4-5", Loading::kByReference},
      {Api::kResponses, "gpt-6.1-sol", Loading::kByInsertion},
      {Api::kResponses, "gpt-5", Loading::kByRestoring},
      {Api::kMessages, "claude-sonnet-4", Loading::kByRestoring},
      {Api::kConverse, "anthropic.claude-sonnet-4-5", Loading::kByRestoring},
      {Api::kChat, "gpt-5", Loading::kByRestoring},
      {Api::kLegacyFunctions, "gpt-5", Loading::kByRestoring},
      {Api::kGemini, "gemini-2.5-pro", Loading::kByRestoring},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(std::string(standin::ApiName(c.api)) + " " + c.model);
    const bool restores = c.loading == Loading::kByRestoring;
    Conversation conversation = OpenWith("load_tools", c.api, c.model);
    EXPECT_EQ(Show(conversation, Loads(R"("mcp__x__b","unknown")")), "load_tools A");
    ASSERT_NE(record().applied, nullptr);
    EXPECT_EQ(record().applied->loading, c.loading);
    EXPECT_THAT(provider_.Last().request.body, HasSubstr("\\nmcp__y__d: "));
    const int64_t cached = receipt_.tokens.Prompt() - receipt_.tokens.input;

    const char* loaded = restores ? "load_tools A mcp__x__b mcp__x__c" : "load_tools A mcp__x__b";
    EXPECT_EQ(Show(conversation, {.calls = {{"mcp__x__b"}}}), loaded);
    EXPECT_EQ(record().loaded_now, std::vector<size_t>{1});
    EXPECT_EQ(record().pin_state, restores ? PinState::kMoved : PinState::kPinned);
    EXPECT_GE(receipt_.tokens.cache_read, restores ? 0 : cached);

    const standin::Request next = conversation.Next();
    Send(next);
    const std::string sent = provider_.Last().request.body;
    EXPECT_TRUE(record().loaded_now.empty());
    ForgetPins();
    EXPECT_EQ(Send(next), 200);
    EXPECT_EQ(provider_.Last().request.body, sent);
    EXPECT_TRUE(record().resends.empty());
  }
}

TEST_F(DeferralTest, ToolSearchLoadsWhatItsCatalogueNames) {
  Conversation conversation = OpenWith("ToolSearch");
  EXPECT_EQ(Show(conversation, {.calls = {{"ToolSearch"}}}), "A ToolSearch");
  EXPECT_THAT(provider_.Last().request.body, HasSubstr("Loads.\\n\\nThese tools are deferred too"));
  conversation.ReferToTool("mcp__y__d");
  EXPECT_EQ(Show(conversation, kThinks), "A mcp__y__d ToolSearch");
  EXPECT_EQ(record().loaded_now, std::vector<size_t>{3});
  ForgetPins();
  EXPECT_EQ(Show(conversation, kThinks), "A mcp__y__d ToolSearch");
  EXPECT_TRUE(record().resends.empty());
}

TEST_F(DeferralTest, AChangeToAnOlderModelKeepsWhatWasLoaded) {
  Conversation conversation = OpenWith("load_tools", Api::kResponses, "gpt-6.1-sol");
  Turn(conversation, Loads(R"("mcp__y__d")"));
  conversation.SetField("model", R"("gpt-5")");
  EXPECT_EQ(Show(conversation, {}), "load_tools A mcp__y__d");
  EXPECT_TRUE(record().resends.empty());
}

TEST_F(DeferralTest, WithNoLoaderOrNoSafeWayToLoadTheToolsStayWhole) {
  const auto why = [&](Conversation conversation) {
    Turn(conversation, kThinks);
    EXPECT_TRUE(receipt_.question.Shows("mcp__y__d"));
    return record().not_deferred;
  };
  EXPECT_EQ(why(OpenWith("")), NotDeferred::kNoLoader);
  EXPECT_EQ(why(OpenWith("load_tools", Api::kMessages, "claude-opus-5-6", "gateway.example")),
            NotDeferred::kCannotLoad);
  EXPECT_EQ(why(OpenWith("load_tools", Api::kConverse, "anthropic.claude-opus-5-6")),
            NotDeferred::kCannotLoad);
  EXPECT_EQ(why(OpenWith("load_tools", Api::kChat, "claude-sonnet-4", "gateway.example")),
            NotDeferred::kCannotLoad);
  EXPECT_EQ(why(OpenWith("load_tools", Api::kChat, "our-model", "gateway.example")),
            NotDeferred::kCannotLoad);

  settings_.defers["provider"] = true;
  pipeline_->Configure(settings_);
  Conversation trusted =
      OpenWith("load_tools", Api::kMessages, "claude-opus-5-6", "gateway.example");
  EXPECT_EQ(Show(trusted, kThinks), "load_tools A");
}

TEST_F(DeferralTest, OurLoaderIsCutWhereNothingIsDeferredAndAProgramsOwnStays) {
  Policy("");
  Conversation served = OpenWith("secateur_load_tools");
  Turn(served, kThinks);
  EXPECT_FALSE(receipt_.question.Offers("secateur_load_tools"));
  EXPECT_EQ(record().applied, nullptr);
  Conversation own = OpenWith("load_tools");
  Turn(own, kThinks);
  EXPECT_TRUE(receipt_.question.Offers("load_tools"));
}

class ChangingLoaderTest : public DeferralTest {
 protected:
  static constexpr const char* kLoader = "secateur_load_tools";

  // The conversation's next request, from a client that has the loader or lacks it.
  static standin::Request With(const std::string& loader, const Conversation& conversation) {
    standin::Request request = conversation.Next(kThinks);
    boost::json::value body = boost::json::parse(request.body);
    body.at("tools") = boost::json::parse(OpenWith(loader).Next().body).at("tools");
    request.body = serialize(body);
    request.headers.emplace_back("User-Agent", "opencode/1.19.5");
    return request;
  }
};

TEST_F(ChangingLoaderTest, OneThatIsMissingAtAResumeIsPutBackAlsoAtAnotherAgent) {
  Conversation conversation = OpenWith(kLoader);
  Turn(conversation, Loads(R"("mcp__x__b")", kLoader));
  for (const bool hops : {false, true}) {
    if (hops) ForgetPins();
    EXPECT_EQ(Send(With("", conversation)), 200) << receipt_.error;
    EXPECT_EQ(Shown(), "secateur_load_tools A mcp__x__b");
    // Some clients have stale thinking dropped in place of refused, so the first try must be right.
    EXPECT_TRUE(record().resends.empty());
  }
}

TEST_F(ChangingLoaderTest, AddingOneChangesNoOlderConversation) {
  for (const char* loader : {kLoader, "load_tools"}) {
    Conversation conversation = OpenWith("");
    Turn(conversation, kThinks);
    for (const bool hops : {false, true}) {
      if (hops) ForgetPins();
      EXPECT_EQ(Send(With(loader, conversation)), 200) << receipt_.error;
      EXPECT_EQ(Shown(), "A mcp__x__b mcp__x__c mcp__y__d");
    }
  }
}

TEST_F(DeferralTest, AResultThatFailedOrLoadsNothingStaysAndARewrittenOneKeepsItsBreakpoint) {
  const auto sent = [&](const std::string& names, const std::string& result) {
    Conversation conversation = OpenWith("load_tools");
    conversation.SetField(
        "messages",
        fmt::format(
            R"([{{"role":"user","content":"Go."}},{{"role":"assistant","content":[{{"type":"tool_use",)"
            R"("id":"t","name":"load_tools","input":{{"names":{}}}}}]}},{{"role":"user","content":[)"
            R"({{"type":"tool_result","tool_use_id":"t",{}}},{{"type":"text","text":"On."}}]}}])",
            names, result));
    EXPECT_EQ(Send(conversation.Next()), 200) << receipt_.error;
    return provider_.Last().request.body;
  };
  EXPECT_THAT(sent(R"(["mcp__x__b"])", R"("is_error":true,"content":"down")"),
              Not(HasSubstr("tool_reference")));
  EXPECT_THAT(sent(R"(["A"])", R"("content":"ok")"), Not(HasSubstr("tool_reference")));
  EXPECT_THAT(
      sent(R"("mcp__x__b, mcp__y__d")",
           R"("content":[{"type":"text","text":"ok","cache_control":{"type":"ephemeral"}}])"),
      HasSubstr(R"("content":[{"type":"tool_reference","tool_name":"mcp__x__b"},)"
                R"({"type":"tool_reference","tool_name":"mcp__y__d",)"
                R"("cache_control":{"type":"ephemeral"}}])"));
}

TEST_F(DeferralTest, AnInsertionFollowsTheLoadersParallelCalls) {
  Conversation conversation = OpenWith("load_tools", Api::kResponses, "gpt-6.1-sol");
  standin::Answer both = Loads(R"("mcp__x__b")");
  both.calls.push_back({"A"});
  Turn(conversation, both);
  Turn(conversation, {});
  const auto input = boost::json::parse(provider_.Last().request.body).at("input").as_array();
  EXPECT_EQ(input.back().at("type"), "additional_tools");
  EXPECT_EQ(input.at(input.size() - 3).at("type"), "function_call_output");
}

TEST_F(DeferralTest, WhereTheProviderHoldsTheHistoryTheAnswerTellsWhatWasLoaded) {
  for (const char* model : {"gpt-6.1-sol", "gpt-5"}) {
    const std::string opening = OpenWith("load_tools", Api::kResponses, model).Next().body;
    // Returns the tools in the next request that continues `previous` with the result of `call`.
    const auto turn = [&](const std::string& previous, const std::string& call,
                          const std::string& id, const std::string& output) {
      boost::json::object body = boost::json::parse(opening).as_object();
      body["store"] = true;
      if (!previous.empty()) {
        body["previous_response_id"] = previous;
        body["input"] = boost::json::parse(fmt::format(
            R"([{{"type":"function_call_output","call_id":"{}","output":"ok"}}])", call));
      }
      const std::string text = serialize(body);
      const auto exchange = pipeline_->Begin({"POST", "openai", "api.openai.com", "/v1/responses"});
      std::string sent;
      for (const std::string_view piece : exchange->OnRequest(text)) sent += piece;
      exchange->OnResponseHead({200});
      exchange->OnResponseData(
          fmt::format(R"({{"id":"{}","output":[{}],"usage":{{"input_tokens":1}}}})", id, output));
      exchange->OnEnd(Ending::kComplete);
      std::string tools;
      for (const char* tool : {"mcp__x__b", "mcp__y__d"}) {
        if (sent.find(fmt::format(R"("name":"{}")", tool)) != std::string::npos) tools += tool;
      }
      return tools;
    };
    const auto call = [](const char* id, const char* tool) {
      return fmt::format(R"({{"type":"function_call","call_id":"{}","name":"{}",)"
                         R"("arguments":"{{\"names\":[\"mcp__y__d\"]}}"}})",
                         id, tool);
    };
    ForgetPins();
    EXPECT_EQ(turn("", "", "resp_000000000000001", call("c1", "load_tools")), "");
    EXPECT_EQ(turn("resp_000000000000001", "c1", "resp_000000000000002", call("c2", "A")),
              "mcp__y__d");
    // The provider keeps an inserted item, but a restored tool must be sent each time.
    EXPECT_EQ(turn("resp_000000000000002", "c2", "resp_000000000000003", call("c3", "load_tools")),
              std::string(model) == "gpt-5" ? "mcp__y__d" : "");
    EXPECT_EQ(record().applied->loaded, std::vector<size_t>{3});
    ForgetPins();
    EXPECT_EQ(turn("resp_000000000000003", "c3", "resp_000000000000004", ""), "mcp__x__bmcp__y__d");
  }
}

TEST_F(DeferralTest, AnObservedListOnlyProjects) {
  Policy("current { lists { name: 'l' mode: MODE_OBSERVE defer: 'mcp__*' } }");
  Conversation conversation = OpenWith("secateur_load_tools");
  EXPECT_EQ(Show(conversation, kThinks), "A mcp__x__b mcp__x__c mcp__y__d");
  ASSERT_NE(record().projected, nullptr);
  EXPECT_EQ(record().projected->tools.size(), 3);
  EXPECT_THAT(record().projected->added, HasSubstr("mcp__y__d"));
}

class RefusingUpstreamTest : public DeferralTest {
 protected:
  RefusingUpstreamTest() : DeferralTest({.deferral = standin::Deferral::kRefused}) {}
};

TEST_F(RefusingUpstreamTest, GetsTheFallbackOnceADay) {
  for (const int hours : {0, 23, 2}) {
    now_ += absl::Hours(hours);
    Conversation conversation = OpenWith("load_tools");
    EXPECT_EQ(Show(conversation, kThinks), "A mcp__x__b mcp__x__c mcp__y__d load_tools");
    EXPECT_EQ(record().fallback, hours != 23);
    EXPECT_EQ(Show(conversation, kThinks), "A mcp__x__b mcp__x__c mcp__y__d load_tools");
  }
}

class MisnamedModelTest : public DeferralTest {
 protected:
  MisnamedModelTest() : DeferralTest({.aliases = {{"glm-5", "claude-opus-5-6"}}}) {}
};

TEST_F(MisnamedModelTest, GoesOnWithoutARestoredToolThatWouldBreakItsBinding) {
  Conversation conversation = OpenWith("load_tools", Api::kMessages, "glm-5", "gateway.example");
  Turn(conversation, Loads(R"("mcp__x__b")"));
  EXPECT_EQ(Show(conversation, kThinks), "load_tools A");
  EXPECT_EQ(Show(conversation, kThinks), "load_tools A");
}

// Bytes of the definitions that the model sees, catalogue included, against the client's own.
TEST_F(DeferralTest, RecordedClientsLoseMostOfTheirToolsBytes) {
  Policy("current { lists { name: 'l' defer: '*' } }");
  for (const auto& [name, least_percent] :
       std::map<std::string, int>{{"gemini-cli-mcp/01", 90},
                                  {"claude-code-mcp-nosearch/01", 85},
                                  {"codex-tools-mcp/01", 79},
                                  {"opencode-anthropic-mcp/02", 80},
                                  {"claude-code-default/01", 40}}) {
    testing::Recorded recorded = testing::WithLoader(testing::Traffic(name));
    std::erase_if(recorded.headers,
                  [](const auto& header) { return EqualsIgnoringCase(header.first, "host"); });
    recorded.headers.emplace_back("Host", "api.anthropic.com");
    ASSERT_EQ(Send({recorded.target, recorded.body, recorded.headers}), 200) << receipt_.error;
    const auto seen = [&](const std::string& body) {
      const ParsedBody parsed(body, nullptr);
      double bytes = 0;
      for (const Tool& tool : parsed.request().tools) {
        bytes += tool.deferred ? 0 : static_cast<double>(tool.entry.Raw().size());
      }
      return bytes;
    };
    const double before = seen(testing::Traffic(name).body);
    const double after = seen(provider_.Last().request.body);
    fmt::print("{}: {} -> {} bytes, {:.1f}% less\n", name, before, after,
               100 - 100 * after / before);
    EXPECT_GE(100 - 100 * after / before, least_percent) << name;
  }
}

}  // namespace
}  // namespace secateur::agent
