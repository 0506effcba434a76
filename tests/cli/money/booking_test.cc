// What a real agent books, where the answer's body alone does not decide it.
#include <atomic>

#include "common/http/listener.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::HasSubstr;

Json TotalsOf(const ProxyService& agent, int64_t requests) {
  EXPECT_TRUE(
      WaitUntil([&] { return IntAt(agent.Api("/v1/usage"), "/totals/requests") == requests; }));
  return agent.Api("/v1/usage").at("totals");
}

TEST(BookingTest, AnOverrideForAPortAppliesAndALoginCountsAsItsAnswerSays) {
  Home home;
  StandIn stand_in;
  const std::string host = stand_in.server->url().substr(std::string("http://").size());
  home.Write("agent.yaml", "pricing: {endpoints: [{hosts: ['" + host + "'], multiplier: 0.5}]}");
  const AgentProcess agent(home, stand_in, {"--config", "agent.yaml"});
  const auto ask = [&](const char* user_agent, const standin::Headers& limits) {
    standin::Conversation(
        {.model = "claude-opus-5",
         .headers = {{"Authorization", "Bearer sk-ant-oat01-x"}, {"User-Agent", user_agent}}})
        .Turn(agent.To("anthropic"), {.headers = limits});
  };
  ask("Anthropic/JS 1.25.0", {});
  const int64_t half = stand_in.provider.GetBill().Micros() / 2;
  EXPECT_NEAR(IntAt(TotalsOf(agent, 1), "/costMicros"), half, 1);

  const std::string window = "anthropic-ratelimit-unified-representative-claim";
  ask("claude-cli/2.1.358", {{window, "overage"}});
  ask("claude-cli/2.1.358", {{window, "five_hour"}});
  ask("claude-cli/2.1.358", {});
  const Json totals = TotalsOf(agent, 4);
  EXPECT_EQ(IntAt(totals, "/pricedRequests"), 2);
  EXPECT_EQ(IntAt(totals, "/subscriptionRequests"), 2);
  EXPECT_NEAR(IntAt(totals, "/unknownBillingMicros"), half, 1);
  EXPECT_THAT(home.Ok({"usage"}), HasSubstr("may or may not pay per token: 1 request"));
}

TEST(BookingTest, ABackgroundResponseThatIsFetchedThreeTimesIsBilledOnce) {
  std::atomic<int> fetches = 0;
  const std::string start = R"({"id":"resp_1","model":"gpt-5.5","background":true,"status":)";
  http::Routes routes;
  routes.Add("POST", "/v1/responses",
             [&](const http::Request&) { return http::JsonResponse(200, start + R"("queued"})"); });
  routes.Add("GET", "/v1/responses/resp_1", [&](const http::Request&) {
    return http::JsonResponse(
        200,
        start +
            (fetches++ == 0
                 ? R"("in_progress"})"
                 : R"("completed","output":[{"type":"web_search_call","action":{"type":"search"}}],
             "usage":{"input_tokens":20000,"output_tokens":1000}})"));
  });
  ASSERT_OK_AND_ASSIGN(const auto vendor,
                       http::Listener::Start({.address = {"127.0.0.1", 0}}, routes));
  Home home;
  const StandIn stand_in;
  const AgentProcess agent(
      home, stand_in,
      {"--upstream", fmt::format("slow=http://127.0.0.1:{}", vendor->address().port)});
  agent.To("slow")({"/v1/responses", R"({"model":"gpt-5.5","input":"hi","background":true})"});
  for (int i = 0; i < 4; ++i) GetJson(agent.BaseUrl("slow") + "/v1/responses/resp_1");
  EXPECT_EQ(IntAt(TotalsOf(agent, 1), "/costMicros"), 140'000);
}

}  // namespace
}  // namespace secateur::testing
