#include "tests/agent/pipeline/fixture.h"

namespace secateur::agent {
namespace {

TEST_F(PipelineTest, EveryApiKeepsItsEditAndIsMeteredAsBilled) {
  for (const standin::Api api : standin::kEveryApi) {
    for (const bool stream : {false, true}) {
      SCOPED_TRACE(std::string(standin::ApiName(api)) + (stream ? " streamed" : ""));
      Remove("'B'");
      Conversation conversation({api, standin::SampleTools({"A", "B", "C"}), stream});
      EXPECT_EQ(Turn(conversation, {.calls = {{"A"}}}), "AC");
      const std::string id = record().conversation;
      Remove("'C'");
      EXPECT_EQ(Turn(conversation, {.calls = {{"C"}}}), "AC");
      EXPECT_EQ(record().pin_state, PinState::kPinned);
      EXPECT_EQ(record().conversation, id);
      EXPECT_EQ(record().calls, Names{"C"});
      const standin::Tokens& billed = receipt_.tokens;
      EXPECT_EQ(record().usage.value().passes.at(0).tokens,
                (pricing::Tokens{billed.input, billed.cache_read, billed.short_write,
                                 billed.long_write, billed.output}));
    }
  }
}

TEST_F(PipelineTest, NoEditIsPinnedToo) {
  Conversation conversation = Open();
  EXPECT_EQ(Turn(conversation, kPlain), "ABCDEF");
  Remove("'B'");
  EXPECT_EQ(Turn(conversation, kPlain), "ABCDEF");
}

TEST_F(PipelineTest, AJobThatOpensAlikePicksUpTheNewListAndLeavesTheRunningOneAlone) {
  Remove("'B'");
  Conversation first = Open();
  Conversation second = Open();
  Turn(first, kPlain);
  Turn(first, kPlain);
  Remove("'C'");
  EXPECT_EQ(Turn(second, kPlain), "ABDEF");
  EXPECT_EQ(Turn(first, kPlain), "ACDEF");
  EXPECT_EQ(Turn(second, kPlain), "ABDEF");
}

TEST_F(PipelineTest, AJobThatOpensWithExampleAnswersPicksUpTheNewList) {
  Conversation example = Open();
  Turn(example, {.calls = {{"A"}}, .think = false});
  ForgetPins();
  Conversation first = example;
  Conversation second = example;
  Remove("'B'");
  EXPECT_EQ(Turn(first, kPlain), "ACDEF");
  Remove("'C'");
  EXPECT_EQ(Turn(second, kPlain), "ABDEF");
}

TEST_F(PipelineTest, AToolForcedOnTheFirstTurnIsStillThereOnTheSecond) {
  Remove("'B', 'C'");
  Conversation conversation = Open(standin::Api::kMessages, "claude-sonnet-4-5");
  conversation.SetField("tool_choice", R"({"type":"tool","name":"B"})");
  EXPECT_EQ(Turn(conversation, kCallsB), "ABDEF");
  conversation.SetField("tool_choice", "");
  EXPECT_EQ(Turn(conversation, kPlain), "ABDEF");

  conversation.SetField("tool_choice", R"({"type":"tool","name":"C"})");
  EXPECT_EQ(Turn(conversation, {.calls = {{"C"}}}), "ABCDEF");
  EXPECT_EQ(record().pin_state, PinState::kMoved);
  conversation.SetField("tool_choice", "");
  EXPECT_EQ(Turn(conversation, kPlain), "ABCDEF");
}

TEST_F(PipelineTest, AReferencedToolComesBackWithoutBreakingTheBinding) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, kThinks);
  conversation.ReferToTool("B");
  EXPECT_EQ(Turn(conversation, {.calls = {{"B"}}}), "ABCDEF");
  EXPECT_EQ(receipt_.question.deferred_tools, Names{"B"});
  EXPECT_EQ(record().pin_state, PinState::kPinned);
  ForgetPins();
  EXPECT_EQ(Turn(conversation, kThinks), "ABCDEF");
  EXPECT_EQ(receipt_.question.deferred_tools, Names{"B"});
}

TEST_F(PipelineTest, AnUnknownConversationKeepsWhatItCalledOrAllIfItIsBound) {
  Conversation unbound = Open();
  Conversation bound = Open();
  Turn(unbound, kCallsB);
  Turn(bound, kThinks);
  ForgetPins();
  Remove("'B', 'C'");
  EXPECT_EQ(Turn(bound, kThinks), "ABCDEF");
  EXPECT_TRUE(record().resends.empty());
  ForgetPins();
  EXPECT_EQ(Turn(unbound, kPlain), "ABDEF");
  EXPECT_EQ(record().pin_state, PinState::kAdopted);
}

TEST_F(PipelineTest, ARejectedEditFallsBackOnceAndForGood) {
  Remove("'B'");
  Conversation conversation = Open();
  EXPECT_EQ(Turn(conversation, {.needs = {"B"}}), "ABCDEF");
  EXPECT_TRUE(record().fallback);
  EXPECT_EQ(record().applied, nullptr);
  EXPECT_EQ(record().lists->size(), 1);
  EXPECT_EQ(Turn(conversation, kThinks), "ABCDEF");
  EXPECT_TRUE(record().resends.empty());

  Conversation doomed = Open();
  EXPECT_EQ(Turn(doomed, {.status = 400}), "400");
  EXPECT_EQ(record().resends.size(), 1);
  EXPECT_FALSE(record().fallback);
  EXPECT_EQ(record().outcome, Outcome::kFailed);
}

TEST_F(PipelineTest, ABoundConversationGetsItsOwnErrorWithNoResend) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, kThinks);
  EXPECT_EQ(Turn(conversation, {.status = 400}), "400");
  EXPECT_TRUE(record().resends.empty());
}

TEST_F(PipelineTest, NowAndHaltMoveOnlyWhatIsNotBound) {
  Remove("'B'");
  Conversation bound = Open();
  Conversation unbound = Open();
  Turn(bound, kThinks);
  Turn(unbound, {.calls = {{"A"}}, .think = false});
  EXPECT_EQ(pins_->CountBound(now_), 1);

  Remove("'C'", " move_generation: 1");
  EXPECT_EQ(Turn(bound, kThinks), "ACDEF");
  EXPECT_EQ(Turn(unbound, kPlain), "ABDEF");
  EXPECT_EQ(record().pin_state, PinState::kMoved);
  EXPECT_NE(record().moved_from, nullptr);
  Remove("'D'", " move_generation: 1");
  EXPECT_EQ(Turn(unbound, kPlain), "ABDEF");
  EXPECT_EQ(record().pin_state, PinState::kPinned);

  Remove("'D'", " move_generation: 1 halt: HALT_OBSERVE");
  EXPECT_EQ(Turn(bound, kThinks), "ACDEF");
  EXPECT_EQ(Turn(unbound, kPlain), "ABCDEF");
  EXPECT_EQ(record().projected->tools.at(0).index, 3);

  Remove("'D'", " move_generation: 1 halt: HALT_STRICT");
  EXPECT_EQ(Turn(bound, kThinks), "400");
  EXPECT_EQ(provider_.Last().request.body, bound.Next().body);
  Remove("'D'", " move_generation: 1");
  EXPECT_EQ(Turn(bound, kThinks), "ACDEF");
}

TEST_F(PipelineTest, AnObservedListAndItsKeepChangeOnlyTheProjection) {
  Policy(R"(current { lists { name: "a" remove: "B" }
                      lists { name: "b" mode: MODE_OBSERVE remove: "C" keep: "B" } })");
  Conversation conversation = Open();
  EXPECT_EQ(Turn(conversation, kPlain), "ACDEF");
  ASSERT_EQ(record().projected->tools.size(), 1);
  EXPECT_EQ(record().projected->tools[0].list, "b");
}

TEST_F(PipelineTest, ACountGetsItsConversationsPinAndIsNeverBooked) {
  Remove("'B'");
  Conversation conversation = Open();
  const auto count = [&] {
    standin::Request request = conversation.Next();
    request.target = "/v1/messages/count_tokens";
    return Send(request);
  };
  EXPECT_EQ(count(), 200);
  EXPECT_TRUE(receipt_.question.Offers("B"));
  Turn(conversation, kThinks);
  Remove("'C'");
  EXPECT_EQ(count(), 200);
  EXPECT_FALSE(receipt_.question.Offers("B"));
  EXPECT_EQ(sink_.count, 1);
}

TEST_F(PipelineTest, ACountInAnEnvelopeGetsWhatItsRequestWould) {
  using standin::Api;
  const auto sent = [&](const std::string& path, const std::string& body) {
    const auto exchange = pipeline_->Begin({"POST", "provider", "localhost", path});
    std::string text;
    for (const std::string_view piece : exchange->OnRequest(body)) text += piece;
    return text;
  };
  for (const Api api : {Api::kConverse, Api::kBedrockInvoke, Api::kGemini}) {
    const auto wrapped = [&](const std::string& body) -> std::string {
      if (api == Api::kGemini) return R"({"generateContentRequest": )" + body + " }";
      if (api == Api::kConverse) return R"({"input":{"converse":)" + body + "}}";
      return R"({"input":{"invokeModel":{"body":")" + absl::Base64Escape(body) + R"("}}})";
    };
    const std::string path =
        api == Api::kGemini ? "/v1beta/models/m:countTokens" : "/model/m/count-tokens";
    Remove("'B'");
    Conversation conversation = Open(api);
    Turn(conversation, kThinks);
    Remove("'C'");
    const standin::Request next = conversation.Next();
    EXPECT_EQ(Send(next), 200);
    EXPECT_FALSE(receipt_.question.Offers("B"));
    EXPECT_EQ(sent(path, wrapped(next.body)), wrapped(provider_.Last().request.body));
    EXPECT_EQ(sent(path, R"({"input":{"invokeModel":{"body":"%"}}})"), "");
  }
}

TEST_F(PipelineTest, ASignedRequestIsNotEdited) {
  Remove("'B'");
  Conversation conversation = Open(standin::Api::kConverse);
  conversation.SetHeader("Authorization", "AWS4-HMAC-SHA256 Credential=dummy");
  Turn(conversation, kPlain);
  EXPECT_TRUE(receipt_.question.Offers("B"));
  EXPECT_EQ(record().fail_open, FailOpen::kSignedRequest);
}

TEST_F(PipelineTest, APinLastsThirtyIdleDays) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, kPlain);
  Remove("'C'");
  now_ += PinBook::kLifetime - absl::Seconds(1);
  EXPECT_EQ(Turn(conversation, kPlain), "ACDEF");
  now_ += PinBook::kLifetime;
  EXPECT_EQ(Turn(conversation, kPlain), "ABDEF");
}

TEST_F(PipelineTest, NamesAStaleEntryWithTheNearestTool) {
  Remove("'Workflows', 'Workflow', 'mcp__*'");
  const testing::Recorded recorded = testing::Traffic("claude-code-default/01");
  Send({recorded.target, recorded.body, recorded.headers});
  const auto stale = pipeline_->census().Stale(settings_.policy.current());
  ASSERT_EQ(stale.size(), 2);
  EXPECT_EQ(stale[0].name + " " + stale[0].nearest, "Workflows Workflow");
  EXPECT_EQ(stale[1].name, "mcp__*");
}

// The recorded answers' ids are not the stand-in's, so this leans on the weaker clues.
TEST_F(PipelineTest, EveryRecordedTurnIsRecognisedAfterItsOpening) {
  std::string conversation;
  int recognised = 0;
  for (const testing::Recorded& recorded : testing::AllTraffic()) {
    const std::string folder = recorded.name.substr(0, recorded.name.find('/'));
    if (std::exchange(conversation, folder) != folder) ForgetPins();
    const int booked = sink_.count;
    ASSERT_EQ(Send({recorded.target, recorded.body, recorded.headers}), 200) << recorded.name;
    if (sink_.count == booked || record().manifest == nullptr) continue;
    // Two recordings begin at a second turn. A fork has new ids, and here other tools too.
    const bool unknowable = recorded.name == "codex-forked-compacted/01" ||
                            recorded.name == "opencode-forked-compacted/01" ||
                            recorded.name == "opencode-forked-compacted/02";
    EXPECT_EQ(record().pin_state == PinState::kAdopted, unknowable) << recorded.name;
    recognised += record().pin_state == PinState::kPinned ? 1 : 0;
  }
  EXPECT_GE(recognised, 30);
}

}  // namespace
}  // namespace secateur::agent
