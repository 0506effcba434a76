// Kinds of fault that users of other LLM proxies have met.
#include "common/codec/encoder.h"
#include "common/http/client.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Api;
using standin::At;
using standin::Conversation;
using standin::FindHeader;
using standin::Request;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class RelayingTest : public ::testing::Test {
 protected:
  // What the provider received. It must accept that at once.
  standin::LogEntry Send(const Request& request, const char* upstream = "anthropic") {
    const standin::Response response = agent_.To(upstream)(request);
    EXPECT_EQ(response.status, 200) << response.Body();
    EXPECT_EQ(stand_in_.provider.GetBill().refused_requests, 0);
    return stand_in_.provider.Last();
  }

  // With a history that the agent has not seen.
  Conversation BegunElsewhere(const standin::Opening& opening) {
    Conversation talk(opening);
    talk.Turn([this](const Request& request) { return stand_in_.provider.Handle(request); },
              {.calls = {{"Read"}}});
    return talk;
  }

  const std::vector<standin::Tool> tools_ = standin::SampleTools({"Read", "UnusedA", "UnusedB"});
  const std::vector<standin::Tool> unused_ = standin::SampleTools({"UnusedA", "UnusedB"});
  Home home_;
  StandIn stand_in_;
  const AgentProcess agent_{
      home_, stand_in_, {"--config", home_.Write("c.yaml", HostFileWith("{remove: [Unused*]}"))}};
};

TEST_F(RelayingTest, ARequestWithNoToolsGoesByteForByte) {
  for (const Api api : standin::kEveryApi) {
    Request request = Conversation({.api = api}).Next();
    request.body = " " + request.body + "\r\n";
    EXPECT_EQ(Send(request).request.body, request.body) << ApiName(api);
  }
}

TEST_F(RelayingTest, WithEveryToolGoTheKeysThatNeedOne) {
  const struct {
    Api api;
    std::vector<std::pair<const char*, const char*>> fields;
  } kCases[] = {
      {Api::kChat, {{"tool_choice", R"("auto")"}, {"parallel_tool_calls", "true"}}},
      {Api::kLegacyFunctions, {{"function_call", R"("auto")"}}},
      {Api::kMessages, {{"tool_choice", R"({"type":"auto"})"}}},
      {Api::kGemini, {{"toolConfig", R"({"functionCallingConfig":{"mode":"AUTO"}})"}}},
      {Api::kConverse, {}},
      {Api::kResponses, {}},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(ApiName(c.api));
    Conversation talk({.api = c.api, .tools = unused_});
    for (const auto& [key, value] : c.fields) talk.SetField(key, value);
    EXPECT_EQ(standin::Parse(Send(talk.Next()).request.body),
              standin::Parse(Conversation({.api = c.api}).Next().body));
  }
}

TEST_F(RelayingTest, ChoosingNoToolIsPrunedAndAnUnknownChoiceIsLeftAlone) {
  Conversation none({.tools = tools_});
  none.SetField("tool_choice", R"({"type":"none"})");
  EXPECT_THAT(Send(none.Next()).receipt.question.tools, ElementsAre("Read"));
  for (const Api api : {Api::kMessages, Api::kChat}) {
    Conversation unknown({.api = api, .tools = tools_, .prompt = "Another."});
    unknown.SetField("tool_choice", R"({"type":"one_of","names":["UnusedA"]})");
    EXPECT_EQ(Send(unknown.Next()).request.body, unknown.Next().body);
  }
}

TEST_F(RelayingTest, AToolThatHistoryRefersToStaysDeclaredWithoutAPin) {
  Conversation talk = BegunElsewhere({.tools = tools_, .model = "claude-opus-5"});
  talk.ReferToTool("UnusedB");
  EXPECT_THAT(Send(talk.Next()).receipt.question.tools, ElementsAre("Read", "UnusedB"));
}

TEST_F(RelayingTest, ConverseKeepsOneToolWhileItsHistoryHasCalls) {
  const Conversation talk = BegunElsewhere({.api = Api::kConverse, .tools = unused_});
  EXPECT_THAT(Send(talk.Next()).receipt.question.tools, ::testing::SizeIs(1));
}

TEST_F(RelayingTest, ACompressedRequestKeepsItsBytesOrIsDescribedAnew) {
  for (const char* encoding : {"zstd", "gzip", "br", "deflate"}) {
    for (const bool edited : {false, true}) {
      SCOPED_TRACE(encoding);
      Request request = Conversation({.api = Api::kResponses,
                                      .tools = {tools_.begin(), tools_.begin() + (edited ? 3 : 1)}})
                            .Next();
      request.body = codec::Encode(*codec::ParseCoding(encoding), request.body);
      request.headers.emplace_back("Content-Encoding", encoding);
      const standin::LogEntry seen = Send(request);
      EXPECT_THAT(seen.receipt.question.tools, ElementsAre("Read"));
      EXPECT_EQ(FindHeader(seen.request.headers, "content-length"),
                std::to_string(seen.request.body.size()));
      EXPECT_EQ(seen.request.body == request.body, !edited);
      if (!edited) {
        EXPECT_THAT(seen.request.headers, ::testing::IsSupersetOf(request.headers));
      }
    }
  }
}

TEST_F(RelayingTest, ChunkedBodiesAndContinueArePruned) {
  for (const auto& header :
       {std::pair{"Transfer-Encoding", "chunked"}, {"Expect", "100-continue"}}) {
    Conversation talk({.tools = tools_});
    talk.SetHeader(header.first, header.second);
    EXPECT_THAT(Send(talk.Next()).receipt.question.tools, ElementsAre("Read"));
  }
}

TEST_F(RelayingTest, AnSdkThatTakesTheBaseUrlToEndInV1ReachesMessages) {
  Request request = Conversation({.tools = tools_}).Next();
  request.target = "/messages";
  const standin::LogEntry seen = Send(request);
  EXPECT_EQ(seen.request.target, "/v1/messages");
  EXPECT_THAT(seen.receipt.question.tools, ElementsAre("Read"));
}

// tests/clients has the silence of over a minute.
TEST_F(RelayingTest, APingIsRelayedWhileTheUpstreamIsSilent) {
  const Request request =
      Conversation({.tools = tools_, .stream = true}).Next({.at_chunk = 2, .hold = true});
  std::string heard;
  const auto release_on_ping = [&](std::string_view data) {
    heard += data;
    if (heard.ends_with("\"ping\"}\n\n")) stand_in_.server->Release();
    return true;
  };
  EXPECT_OK(http::Fetch({.method = "POST",
                         .url = agent_.BaseUrl("anthropic") + request.target,
                         .headers = request.headers,
                         .body = request.body,
                         .on_data = release_on_ping}));
  EXPECT_EQ(heard, stand_in_.provider.Last().response.Body());
}

TEST_F(RelayingTest, ALoneSurrogateAndHugeNumbersArePrunedAroundUnchanged) {
  const std::string odd = R"("metadata":{"a":"cut \ud83d","b":[-9223372036854776000,1e400]},)";
  for (const Api api : standin::kEveryApi) {
    Request request = Conversation({.api = api, .tools = tools_}).Next();
    request.body.insert(1, odd);
    const standin::LogEntry seen = Send(request);
    EXPECT_THAT(seen.receipt.question.tools, ElementsAre("Read"));
    EXPECT_THAT(seen.request.body, HasSubstr(odd));
  }
}

TEST_F(RelayingTest, InterleavedThinkingAndCallsGoOutUnchanged) {
  Conversation talk({.tools = tools_});
  talk.Turn(agent_.To("anthropic"), {.calls = {{"Read"}}});
  Request request = talk.Next();
  // The turn is doubled, for a model that does not check signatures.
  Json body = *standin::Parse(request.body);
  standin::Array& turn = body.at("messages").at(1).at("content").as_array();
  const standin::Array once = turn;
  turn.insert(turn.end(), once.begin(), once.end());
  body.at("model") = "claude-opus-5";
  request.body = standin::Print(body);
  const standin::LogEntry seen = Send(request);
  EXPECT_EQ(seen.receipt.question.thinking_blocks, 2);
  EXPECT_THAT(seen.receipt.question.tools, ElementsAre("Read"));
  EXPECT_THAT(seen.request.body, HasSubstr(standin::Print(At(body, "messages"))));
}

}  // namespace
}  // namespace secateur::testing
