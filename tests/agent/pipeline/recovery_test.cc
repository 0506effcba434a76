// Conversations with bound thinking, on a bad day.
#include <fmt/format.h>

#include "tests/agent/pipeline/fixture.h"

namespace secateur::agent {
namespace {

using ::testing::HasSubstr;

class RecoveryTest : public PipelineTest {
 protected:
  RecoveryTest()
      : PipelineTest({.aliases = {{"claude-opus-1m", "claude-opus-5-6"},
                                  {"claude-prod-eu1", "claude-opus-5-6"},
                                  {"claude-sonnet-4", "claude-opus-5-6"}}}) {}

  // The list has removed each of these sets in turn, the last one now.
  void History(const std::vector<std::string>& sets, bool pool) {
    std::string history;
    for (size_t i = sets.size() - 1; i-- > 0;) {
      history += fmt::format(
          " history {{ lists {{ lost {{ name: 'l' remove: [{}] }} gained {{ name: 'l' remove: [{}] "
          "}} }} }}",
          sets[i + 1], sets[i]);
    }
    Policy("current " + Removing(sets.back()) + history, pool);
  }
};

TEST_F(RecoveryTest, ALostPinIsFoundAfterTwentyChangesAmongManyThatDoNotConcernIt) {
  std::vector<std::string> sets;
  for (int change = 1; change <= 21; ++change) {
    std::string names = "'none'";
    for (int bit = 0; bit < 5; ++bit) {
      if ((change >> bit & 1) != 0) names += fmt::format(", '{}'", "BCDEF"[bit]);
    }
    for (int other = 0; other < 50; ++other) sets.push_back(fmt::format("{}, 'x{}'", names, other));
  }
  for (const bool pool : {false, true}) {
    Remove(sets.front());
    Conversation conversation = Open();
    Turn(conversation, kThinks);
    ForgetPins();
    History(sets, pool);
    EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
    EXPECT_EQ(record().resends.size(), 21);
    EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
    EXPECT_TRUE(record().resends.empty());
  }
}

TEST_F(RecoveryTest, TheProvidersRefusalIsRelayedOnceNothingIsLeftToTry) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, kThinks);
  ForgetPins();
  Remove("'C'");
  EXPECT_EQ(Turn(conversation, kThinks), "400");
  EXPECT_TRUE(record().binding_rejected);
  EXPECT_EQ(record().resends.size(), 1);
}

TEST_F(RecoveryTest, ACallToARemovedToolDoesNotHideTheTrueEdit) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, {.calls = {{"B"}}, .think = true});
  ForgetPins();
  History({"'B'", "'C'"}, /*pool=*/true);
  EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
}

TEST_F(RecoveryTest, WhatWasSparedForAnAdoptedConversationIsFoundToo) {
  Conversation conversation = Open();
  Turn(conversation, kCallsB);
  ForgetPins();
  Remove("'B', 'C', 'D'");
  EXPECT_EQ(Turn(conversation, {.calls = {{"C"}}, .think = true}), "ABEF");
  ForgetPins();
  EXPECT_EQ(Turn(conversation, kThinks), "ABEF");
}

TEST_F(RecoveryTest, ATokenCountThatFindsTheEditPinsIt) {
  Remove("'B'");
  Conversation conversation = Open();
  Turn(conversation, kThinks);
  ForgetPins();
  History({"'B'", "'C'"}, /*pool=*/false);
  standin::Request count = conversation.Next();
  count.target = "/v1/messages/count_tokens";
  EXPECT_EQ(Send(count), 200);
  EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
  EXPECT_TRUE(record().resends.empty());
}

TEST_F(RecoveryTest, AGatewaysNameForAModelDoesNotUnbindIt) {
  for (const char* model : {"claude-opus-1m", "claude-prod-eu1", "claude-sonnet-4"}) {
    for (const char* move : {" halt: HALT_OBSERVE", " move_generation: 1"}) {
      SCOPED_TRACE(std::string(model) + move);
      Remove("'B'");
      Conversation conversation = Open(standin::Api::kMessages, model);
      Turn(conversation, kThinks);
      Remove("'C'", move);
      EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
      // Only a name that is plainly an older model's costs a refusal, and only one.
      EXPECT_EQ(record().resends.size(), std::string(model) == "claude-sonnet-4" ? 1 : 0);
      EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
      EXPECT_TRUE(record().resends.empty());
    }
  }
}

TEST_F(RecoveryTest, AToolThatIsForcedLaterComesBackDeferred) {
  Remove("'B'");
  Conversation conversation = Open(standin::Api::kMessages, "claude-fable-5-2");
  Turn(conversation, kThinks);
  conversation.SetField("tool_choice", R"({"type":"tool","name":"B"})");
  EXPECT_EQ(Turn(conversation, {.calls = {{"B"}}, .think = true}), "ABCDEF");
  EXPECT_EQ(receipt_.question.deferred_tools, Names{"B"});
  conversation.SetField("tool_choice", "");
  EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
}

TEST_F(RecoveryTest, WhereItCannotTheErrorNamesTheCause) {
  Remove("'B'");
  Conversation conversation = Open(standin::Api::kConverse, "anthropic.claude-fable-5-2");
  Turn(conversation, kThinks);
  standin::Request request = conversation.Next();
  const std::string key = R"("toolConfig":{)";
  request.body.insert(request.body.find(key) + key.size(),
                      R"("toolChoice":{"tool":{"name":"B"}},)");
  const standin::Response response = testing::Relay(*pipeline_, provider_, request);
  EXPECT_EQ(response.status, 400);
  EXPECT_THAT(response.Body(), HasSubstr("secateur keep B"));
  EXPECT_EQ(Turn(conversation, kThinks), "ACDEF");
}

TEST_F(RecoveryTest, ARefusalThatIsPlainlyNotOursIsNotSentAgain) {
  Remove("'B'");
  Conversation conversation = Open();
  EXPECT_EQ(Turn(conversation, {.text = "prompt is too long: 210000 tokens", .status = 400}),
            "400");
  EXPECT_TRUE(record().resends.empty());
}

}  // namespace
}  // namespace secateur::agent
