#include <boost/json/parse.hpp>
#include <gtest/gtest.h>

#include "agent/dialect/api_path.h"
#include "agent/dialect/caller.h"
#include "agent/dialect/models.h"
#include "agent/dialect/prompt.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::agent {
namespace {

TEST(RouteTest, KnowsEachVendorsPaths) {
  const struct {
    const char* path;
    const Dialect* dialect;
    const char* model;
  } kCases[] = {
      {"/gateway/anthropic/v1/messages", &kAnthropic, ""},
      {"/v1/projects/p/locations/l/publishers/anthropic/models/c@1:streamRawPredict", &kAnthropic,
       "c@1"},
      {"/model/us.anthropic.c-v1%3A0/invoke-with-response-stream", &kBedrockAnthropic,
       "us.anthropic.c-v1%3A0"},
      {"/model/m/converse-stream", &kConverse, "m"},
      {"/openai/deployments/prod/chat/completions", &kChat, "prod"},
      {"/openai/v1/chat/completions", &kChat, ""},
      {"/backend-api/codex/responses", &kResponses, ""},
      {"/v1beta/models/gemini-2.5-pro:streamGenerateContent", &kGemini, "gemini-2.5-pro"},
      {"/v1/threads/t/runs", nullptr, ""},
      {"/v1/messages/batches", nullptr, ""},
      {"/v1/projects/p/locations/l/publishers/mistralai/models/m:rawPredict", nullptr, ""},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(ApiPathOf(c.path).dialect, c.dialect) << c.path;
    EXPECT_EQ(ApiPathOf(c.path).model, c.model) << c.path;
    EXPECT_NE(ApiPathOf(c.path).kind, PathKind::kTokenCount) << c.path;
  }
  EXPECT_EQ(ApiPathOf("/v1/messages/count_tokens").kind, PathKind::kTokenCount);
}

TEST(BindsThinkingTest, OnlyKnownOlderClaudesDoNot) {
  for (const char* model :
       {"claude-opus-5-6", "claude-fable-5-1[1m]", "anthropic/claude-sonnet-5.5", "claude-opus-6",
        "us.anthropic.claude-haiku-5-5-v1:0", "our-alias", "claude-opus-1m", "claude-prod-eu1",
        "claude-prod-3", "claude-opus-5-1m"}) {
    EXPECT_TRUE(BindsThinking(model)) << model;
  }
  for (const char* model : {"claude-opus-5", "claude-opus-5-20260101", "claude-sonnet-4-5-20250929",
                            "claude-3-7-sonnet", "claude-opus-5@default"}) {
    EXPECT_FALSE(BindsThinking(model)) << model;
  }
}

TEST(ErrorBodyTest, IsJsonWithTheMessageAsText) {
  for (const Dialect* dialect : {&kAnthropic, &kChat, &kResponses, &kGemini}) {
    EXPECT_EQ(boost::json::parse(ErrorBody(*dialect, 502, "a \"{b}\"\n")).at("error").at("message"),
              "a \"{b}\"\n");
  }
  EXPECT_EQ(ErrorBody(kConverse, 502, "x"), R"({"message":"x"})");
}

TEST(MarkKeyTest, PassesOverIdsThatAnyConversationMayHave) {
  json::Document document;
  for (const char* id :
       {R"("call_1")", R"("functions.read_file:12")", R"("skip_thought_signature_validator")",
        R"("c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=")"}) {
    EXPECT_EQ(MarkKey(document.Parse(id)), 0) << id;
  }
  const uint64_t plain = MarkKey(document.Parse(R"("EqQBCgIYAhIM1gb/Da9=")"));
  EXPECT_NE(plain, 0);
  EXPECT_EQ(MarkKey(document.Parse(R"("EqQBCgIYAhIM1gb\/Da9\u003d")")), plain);
}

TEST(CallerTest, TellsLoginsAndSignaturesByTheCredential) {
  const auto with = [](std::string_view credential) {
    const Header headers[] = {{"Authorization", credential}};
    return ReadCaller(headers);
  };
  EXPECT_TRUE(with("AWS4-HMAC-SHA256 Credential=x").signs_body);
}

std::optional<std::string> PromptOf(const Dialect& dialect, const std::string& body) {
  json::Document document;
  const json::Value root = document.Parse(body);
  Request request;
  request.Reset(root);
  dialect.read_request(root, request);
  return PromptText(request);
}

TEST(PromptTextTest, IsAllTheTextOrNothing) {
  EXPECT_EQ(PromptOf(kAnthropic, R"({"system":"s","messages":[{"content":[{"text":"a\nb"}]}]})"),
            "s\na\nb\n");
  EXPECT_EQ(PromptOf(kAnthropic, R"({"messages":[{"content":[{"type":"image","source":{}}]}]})"),
            std::nullopt);
  for (const char* name :
       {"claude-code-default/01", "codex-default/01", "gemini-cli-mcp/01", "opencode-chat/02"}) {
    const testing::Recorded recorded = testing::Traffic(name);
    EXPECT_GT(PromptOf(*ApiPathOf(recorded.path()).dialect, recorded.body).value_or("").size(),
              9000)
        << name;
  }
}

}  // namespace
}  // namespace secateur::agent
