#include "agent/meter/meter.h"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

namespace secateur::agent {
namespace {

using pricing::Tokens;
using ::testing::ElementsAre;

// Texts here are written with ' for ".
std::string Json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

std::string Sse(const std::vector<std::string>& events,
                const std::string& field = "data: ", const std::string& end = "\n") {
  std::string stream;
  for (const std::string& event : events)
    stream += "event: e" + end + field + Json(event) + end + end;
  return stream;
}

std::string Frame(const std::string& payload, const std::string& type = "event") {
  const auto big_endian = [](size_t n) {
    return std::string{char(n >> 24), char(n >> 16), char(n >> 8), char(n)};
  };
  const std::string headers =
      std::string("\x0d:message-type\x07\x00", 16) + char(type.size()) + type;
  return big_endian(16 + headers.size() + payload.size()) + big_endian(headers.size()) + "crc1" +
         headers + Json(payload) + "crc2";
}

Answer Read(const Dialect& dialect, std::string_view response, size_t cut = 0) {
  Meter meter(dialect);
  // Copies, so that a view kept past its piece is caught.
  meter.Feed(std::string(response.substr(0, cut)));
  meter.Feed(std::string(response.substr(cut)));
  meter.Finish();
  return meter.answer();
}

Tokens TokensOf(const Answer& answer) { return answer.usage.value().passes.at(0).tokens; }

const std::vector<std::string> kAnthropicEvents = {
    "{'type':'message_start','message':{'model':'claude-opus-5','usage':{'input_tokens':9,"
    "'cache_read_input_tokens':1,'cache_creation_input_tokens':30,'cache_creation':"
    "{'ephemeral_5m_input_tokens':10,'ephemeral_1h_input_tokens':20},'output_tokens':1,"
    "'inference_geo':'us'}}}",
    "{'type':'content_block_delta','delta':{'type':'signature_delta','signature':'"
    "EqQBCgIYAhIM1gbcDa9'}}",
    "{'type':'content_block_start','content_block':{'type':'tool_use','id':'toolu_"
    "01A09q90qw90lq9178','name':'Read'}}",
    "{'type':'message_delta','delta':{'stop_reason':'tool_use'},'usage':{'input_tokens':9,"
    "'cache_read_input_tokens':1,'cache_creation_input_tokens':null,'output_tokens':7}}",
};
constexpr Tokens kAnthropicTokens = {9, 1, 10, 20, 7};

TEST(MeterTest, LaterCountsReplaceEarlierOnesWhereverTheStreamIsCut) {
  for (const std::string& stream : {Sse(kAnthropicEvents), Sse(kAnthropicEvents, "data:", "\r\n"),
                                    Sse(kAnthropicEvents, "data:", "\r")}) {
    for (size_t cut = 0; cut <= stream.size(); ++cut) {
      const Answer answer = Read(kAnthropic, stream, cut);
      ASSERT_EQ(TokensOf(answer), kAnthropicTokens) << cut;
      ASSERT_THAT(answer.calls, ElementsAre("Read")) << cut;
      ASSERT_EQ(answer.usage->region, "us");
      ASSERT_TRUE(answer.finished && answer.signature != 0 && answer.item != 0);
    }
  }
}

TEST(MeterTest, ReadsInvokeModelFramesWhereverTheyAreCut) {
  std::string stream;
  for (const std::string& event : kAnthropicEvents) {
    stream += Frame("{'bytes':'" + absl::Base64Escape(Json(event)) + "','p':'abc'}");
  }
  for (size_t cut = 0; cut <= stream.size(); ++cut) {
    ASSERT_EQ(TokensOf(Read(kBedrockAnthropic, stream, cut)), kAnthropicTokens) << cut;
  }
  EXPECT_FALSE(Read(kBedrockAnthropic, stream).failed);
  EXPECT_TRUE(Read(kBedrockAnthropic, stream + Frame("{'message':'x'}", "exception")).failed);
}

TEST(MeterTest, PricesIterationsInPlaceOfTheTopLevel) {
  const Answer answer = Read(
      kAnthropic,
      Json("{'type':'message','usage':{'input_tokens':5,'output_tokens':6,'iterations':["
           "{'type':'compaction','input_tokens':100,'output_tokens':10},"
           "{'type':'message','input_tokens':50,'output_tokens':0},"
           "{'type':'fallback_message','model':'other','input_tokens':5,'output_tokens':6}]}}"));
  EXPECT_THAT(answer.usage.value().passes,
              ElementsAre(pricing::Pass{"", {.input = 100, .output = 10}, false},
                          pricing::Pass{"other", {.input = 5, .output = 6}, true}));
}

TEST(MeterTest, ARefusalBeforeOutputIsBilledByItsCategory) {
  for (const auto& [category, billed] : {std::pair("'bio'", true),
                                         {"'frontier_llm'", true},
                                         {"'reasoning_extraction'", true},
                                         {"'cyber'", false},
                                         {"null", false}}) {
    SCOPED_TRACE(category);
    const std::string why = std::string("{'category':") + category + "}";
    const std::string stop = "'stop_reason':'refusal','stop_details':" + why;
    const std::string start =
        "{'type':'message_start','message':{'usage':{'input_tokens':50,'output_tokens':1}}}";
    const Tokens refusal = {.input = billed ? 50 : 0};
    EXPECT_EQ(TokensOf(Read(kAnthropic,
                            Json("{" + stop + ",'usage':{'input_tokens':50,'output_tokens':0}}"))),
              refusal);
    const auto stopped_after = [&](const std::string& output) {
      return Sse({start, "{'type':'message_delta','delta':{" + stop +
                             "},'usage':{'output_tokens':" + output + "}}"});
    };
    EXPECT_EQ(TokensOf(Read(kAnthropic, stopped_after("0"))), refusal);
    EXPECT_EQ(TokensOf(Read(kAnthropic, stopped_after("4"))), (Tokens{.input = 50, .output = 4}));

    const std::string block = "{'type':'fallback','trigger':" + why + "}";
    const std::string usage =
        "'usage':{'iterations':[{'type':'message','model':'a','input_tokens':50,'output_tokens':0},"
        "{'type':'message','model':'b','input_tokens':40,'output_tokens':3},"
        "{'type':'fallback_message','model':'b','input_tokens':45,'output_tokens':6}]}";
    for (const std::string& response :
         {Json("{'content':[" + block + "]," + usage + "}"),
          Sse({start, "{'type':'content_block_start','content_block':" + block + "}",
               "{'type':'message_delta'," + usage + "}"})}) {
      EXPECT_EQ(Read(kAnthropic, response).usage.value().passes.size(), billed ? 3 : 2);
    }
  }
}

TEST(MeterTest, ReadsChatUsageAsEachGatewayWritesIt) {
  const std::pair<const char*, Tokens> kCases[] = {
      // Reasoning that only the total counts.
      {"'prompt_tokens':100,'completion_tokens':5,'total_tokens':150,"
       "'prompt_tokens_details':{'cached_tokens':20}",
       {.input = 80, .cache_read = 20, .output = 50}},
      // LiteLLM.
      {"'prompt_tokens':100,'completion_tokens':5,'total_tokens':105,'cache_read_input_tokens':20,"
       "'cache_creation_input_tokens':70,'prompt_tokens_details':{'cached_tokens':20,"
       "'cache_creation_tokens':70,'cache_creation_token_details':{'ephemeral_1h_input_tokens':60}"
       "}",
       {10, 20, 10, 60, 5}},
      // Portkey, whose total exceeds the rest by the cached tokens and not by output.
      {"'prompt_tokens':10,'completion_tokens':5,'total_tokens':105,'cache_read_input_tokens':20,"
       "'cache_creation_input_tokens':70,'prompt_tokens_details':{'cached_tokens':20}",
       {10, 20, 70, 0, 5}},
  };
  // Without Claude's own counts, the model's name tells that the excess is no output.
  EXPECT_EQ(TokensOf(Read(kChat, Json("{'model':'claude-opus-5','usage':{'prompt_tokens':10,"
                                      "'completion_tokens':5,'total_tokens':105,'prompt_tokens_"
                                      "details':{'cached_tokens':20}}}"))),
            (Tokens{10, 20, 70, 0, 5}));
  for (const auto& [usage, tokens] : kCases) {
    EXPECT_EQ(TokensOf(Read(kChat, Json(std::string("{'usage':{") + usage + "}}"))), tokens)
        << usage;
  }
}

TEST(MeterTest, CountsOnlyTheSearchesThatAreBilled) {
  const auto call = [](const std::string& action) {
    return "{'type':'web_search_call','action':{'type':'" + action + "'}}";
  };
  EXPECT_EQ(Read(kResponses, Json("{'output':[" + call("search") + "," + call("open_page") + "," +
                                  call("find_in_page") + "],'usage':{'input_tokens':1}}"))
                .usage.value()
                .web_searches,
            1);
  for (const auto& [model, searches] : {std::pair("gemini-3.6-flash", 2), {"gemini-2.5-pro", 1}}) {
    const Answer answer =
        Read(kGemini,
             Sse({std::string("{'modelVersion':'") + model +
                      "','usageMetadata':{'promptTokenCount':9,'serviceTier':'flex'}}",
                  "{'candidates':[{'groundingMetadata':{'webSearchQueries':['a','b','a','']}}]}"}));
    EXPECT_EQ(answer.usage.value().web_searches, searches);
    EXPECT_EQ(answer.usage.value().service_tier, "flex");
  }
}

TEST(MeterTest, ChatCountsCachedTokensOnceAndEachCallOnce) {
  const std::string call =
      "{'choices':[{'delta':{'tool_calls':[{'index':0,'id':'a','function':{'name':'f'}}]}}],'usage'"
      ":null}";
  const Answer answer = Read(
      kChat,
      Sse({call, call,
           "{'choices':[{'delta':{'tool_calls':[{'index':0,'id':'b','function':{'name':'g'}}]}}]}",
           ("{'model':'gpt','choices':[],'usage':{'prompt_tokens':100,'completion_tokens':3,"
            "'prompt_tokens_details':{'cached_tokens':60,'cache_write_tokens':30}}}"),
           "[DONE]"}));
  EXPECT_EQ(TokensOf(answer), (Tokens{10, 60, 30, 0, 3}));
  EXPECT_THAT(answer.calls, ElementsAre("f", "g"));
  EXPECT_FALSE(Read(kChat, Sse({call, "[DONE]"})).usage);
}

TEST(MeterTest, ResponsesCountsItemsOnceThoughTheClosingEventRepeatsThem) {
  const std::string call = "{'type':'function_call','namespace':'n','name':'f','call_id':'c'}";
  const std::string search = "{'type':'web_search_call','id':'w'}";
  const std::string response =
      "{'error':null,'service_tier':'flex','output':[" + call + "," + search +
      "],'usage':{'input_tokens':100,'output_tokens':3,'input_tokens_details':{'cached_tokens':60,"
      "'cache_write_tokens':30,'cache_write_tokens_details':{'ttl_12h_tokens':25}}}}";
  for (const std::string& text :
       {Json(response), Sse({"{'type':'response.output_item.done','item':" + call + "}",
                             "{'type':'response.output_item.done','item':" + search + "}",
                             "{'type':'response.completed','response':" + response + "}"})}) {
    const Answer answer = Read(kResponses, text);
    EXPECT_EQ(TokensOf(answer), (Tokens{10, 60, 5, 25, 3}));
    EXPECT_THAT(answer.calls, ElementsAre("n__f", "web_search"));
    EXPECT_EQ(answer.usage->service_tier, "flex");
    EXPECT_EQ(answer.usage->web_searches, 1);
    EXPECT_FALSE(answer.failed);
  }
}

TEST(MeterTest, GeminiChargesCachedTokensOnceAndThoughtsAsOutput) {
  const std::string first = "{'usageMetadata':{'promptTokenCount':262960}}";
  const std::string last =
      "{'candidates':[{'content':{'parts':[{'functionCall':{'name':'f'}}]}}],'usageMetadata':"
      "{'promptTokenCount':262960,'cachedContentTokenCount':257955,'candidatesTokenCount':2,"
      "'thoughtsTokenCount':40}}";
  for (const std::string& text : {Sse({first, last}), Json("[" + first + ",\r\n" + last + "]")}) {
    EXPECT_EQ(TokensOf(Read(kGemini, text)), (Tokens{5005, 257955, 0, 0, 42}));
    EXPECT_THAT(Read(kGemini, text).calls, ElementsAre("f"));
  }
}

TEST(MeterTest, ConverseSplitsWritesByLifetime) {
  const Answer answer =
      Read(kConverse,
           Frame("{'start':{'toolUse':{'toolUseId':'t','name':'f'}}}") +
               Frame("{'usage':{'inputTokens':1,'cacheReadInputTokens':2,'outputTokens':5,"
                     "'cacheWriteInputTokens':7,'cacheDetails':[{'ttl':'1h','inputTokens':4}]}}"));
  EXPECT_EQ(TokensOf(answer), (Tokens{1, 2, 3, 4, 5}));
  EXPECT_THAT(answer.calls, ElementsAre("f"));
}

TEST(MeterTest, SeesAnErrorInsideAStreamButNotInWhatTheModelWrites) {
  EXPECT_TRUE(Read(kAnthropic, Sse({"{'type':'error','error':{}}"})).failed);
  EXPECT_TRUE(Read(kChat, Sse({"{'error':{}}"})).failed);
  EXPECT_TRUE(Read(kResponses, Sse({"{'type':'error','code':'x'}"})).failed);
  EXPECT_TRUE(Read(kGemini, Sse({"{'error':{}}"})).failed);
  EXPECT_FALSE(Read(kChat, Sse({"{'choices':[{'delta':{'content':'error'}}]}"})).failed);
}

TEST(MeterTest, IgnoresCountsBeyondBelief) {
  EXPECT_EQ(TokensOf(Read(kAnthropic, Json("{'usage':{'input_tokens':-5,'output_tokens':1e18}}"))),
            Tokens{});
}

TEST(SseSplitterTest, JoinsDataLinesAndSkipsOnlyAnEventThatIsTooLarge) {
  const std::string stream =
      ": ping\n\ndata: a\ndata: b\n\ndata: " + std::string(100, 'x') + "\ndata: tail\n\ndata: last";
  for (const size_t step : {1, 7, 1000}) {
    std::vector<std::string> events;
    const auto visit = [&](std::string_view data) { events.emplace_back(data); };
    SseSplitter splitter(20);
    for (size_t at = 0; at < stream.size(); at += step)
      splitter.Feed(stream.substr(at, step), visit);
    splitter.Finish(visit);
    EXPECT_THAT(events, ElementsAre("a\nb", "last")) << step;
  }
}

}  // namespace
}  // namespace secateur::agent
