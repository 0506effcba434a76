// Requests that a client sends only to its vendor, and paths that are in no dialect's table.
#include <fmt/format.h>

#include "tests/agent/pipeline/fixture.h"

namespace secateur::agent {
namespace {

class PathsTest : public PipelineTest {
 protected:
  // What the agent sends for a POST, or "untouched".
  std::string Post(const std::string& path, const std::string& body) {
    const auto exchange = pipeline_->Begin({"POST", "provider", "localhost", path});
    if (exchange == nullptr) return "untouched";
    std::string sent;
    for (const std::string_view piece : exchange->OnRequest(body)) sent += piece;
    if (exchange->OnResponseHead({200})) {
      exchange->OnResponseData(R"({"usage":{"input_tokens":7,"output_tokens":1}})");
    }
    exchange->OnEnd(Ending::kComplete);
    return sent.empty() ? "untouched" : sent;
  }

  static void Attest(Conversation& conversation, int checksum) {
    conversation.SetField(
        "system",
        fmt::format(
            R"([{{"type":"text","text":"x-anthropic-billing-header: cc_version=2; cch={:05};"}},)"
            R"({{"type":"text","text":"Be brief."}}])",
            checksum));
  }
};

TEST_F(PathsTest, AGatewaysMessagesPathIsReadByItsBody) {
  Remove("'B'");
  EXPECT_THAT(Post("/gateway/messages", Open().Next().body),
              ::testing::AllOf(::testing::HasSubstr(R"("name":"A")"),
                               ::testing::Not(::testing::HasSubstr(R"("name":"B")"))));
  EXPECT_EQ(record().usage.value().passes.at(0).tokens.input, 7);
  EXPECT_EQ(Post("/v1/threads/t/messages", R"({"role":"user","tools":[{"name":"B"}]})"),
            "untouched");
  EXPECT_EQ(sink_.count, 1);
}

TEST_F(PathsTest, APathBelowMessagesGetsItsConversationsEditAndBeginsNone) {
  Remove("'B'");
  Conversation conversation = Open();
  EXPECT_EQ(Post("/v1/messages/evaluate_safeguards", conversation.Next().body), "untouched");
  EXPECT_TRUE(record().usage.has_value());
  Turn(conversation, kThinks);
  EXPECT_NE(Post("/v1/messages/threads/t/messages", conversation.Next().body), "untouched");
  EXPECT_NE(record().applied, nullptr);
}

TEST_F(PathsTest, WhatCannotBeReadIsCountedAsUnmetered) {
  for (const char* path : {"/v1/messages/batches", "/v1/batches", "/v1beta/interactions"}) {
    EXPECT_EQ(Post(path, R"({"model":"m","tools":[{"name":"B"}]})"), "untouched");
    EXPECT_EQ(record().fail_open, FailOpen::kUnknownPath) << path;
    EXPECT_EQ(record().model, "m");
    EXPECT_FALSE(record().usage.has_value());
  }
  Post("/v1/messages/batches/b/cancel", "{}");
  Post("/api/claude_code/settings", "{}");
  EXPECT_EQ(sink_.count, 3);
}

TEST_F(PathsTest, AnAttestedRequestIsEditedOnlyWhereThatSavesMoneyOrItsPinSaysSo) {
  Remove("'B'");
  Conversation paid = Open();
  Attest(paid, 1);
  EXPECT_EQ(Turn(paid, kThinks), "ACDEF");

  settings_.subscription["provider"] = true;
  pipeline_->Configure(settings_);
  Attest(paid, 2);
  EXPECT_EQ(Turn(paid, kThinks), "ACDEF");

  Conversation flat = Open();
  for (int turn = 0; turn < 2; ++turn) {
    Attest(flat, turn);
    const std::string body = flat.Next().body;
    EXPECT_EQ(Turn(flat, kPlain), "ABCDEF");
    EXPECT_EQ(provider_.Last().request.body, body);
    EXPECT_EQ(record().fail_open, FailOpen::kAttestedRequest);
    settings_.policy.set_move_generation(1);
    pipeline_->Configure(settings_);
  }
}

}  // namespace
}  // namespace secateur::agent
