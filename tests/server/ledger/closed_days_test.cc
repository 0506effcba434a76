// ListTools keeps sums of past days. Its answer must never show that.
#include <random>

#include "secateur/v1/tools.pb.h"
#include "server/admin/handlers.h"
#include "tests/server/support/ledger_fixture.h"

namespace secateur::testing {
namespace {

constexpr int64_t kDay = 86400;

class ClosedDaysTest : public LedgerTest {
 protected:
  void Send(Machine& machine, int64_t days_ago, const std::string& tools) {
    auto report = FromText<v1::Report>(tools);
    for (v1::ToolRow& row : *report.mutable_tools()) {
      row.set_day((absl::ToUnixSeconds(world_.now) / kDay - days_ago) * kDay);
      row.set_client("claude-code");
    }
    ASSERT_TRUE(machine.Commit(report));
    world_.Pass();
  }

  v1::ListToolsResponse Tools(const std::string& request = "") {
    return Must(world_.Try<v1::ListToolsResponse, v1::ListToolsRequest>(request));
  }

  // The answer of a server that has just started.
  v1::ListToolsResponse ToolsAfresh(const std::string& text) {
    server::Api api(world_.database(), world_.policy, [&] { return world_.now; }, nullptr);
    server::AddHandlers(api);
    const auto request = FromText<v1::ListToolsRequest>(text);
    v1::ListToolsResponse response;
    Must(api.Act("test", [&](server::Call& call) {
      return api.MethodFor(request).handle(call, request, response);
    }));
    return response;
  }
};

TEST_F(ClosedDaysTest, ALateRowCountsAtOnce) {
  Send(a_, 3, "tools { tool: 'A' calls: 1 tokens: 5 } tools { tool: 'B' calls: 10 }");
  Send(a_, 2, "tools { tool: 'B' calls: 10 } tools { tool: 'A' calls: 2 tokens: 9 }");
  Send(b_, 0, "tools { tool: 'A' calls: 4 tokens: 7 }");
  EXPECT_EQ(Tools().tools(0).calls(), 7);
  EXPECT_EQ(Tools().tools(0).tokens(), 9);
  EXPECT_EQ(Tools().tools(1).calls(), 20);
  EXPECT_EQ(Tools().days(), 4);

  world_.BackUp();
  Send(a_, 3, "tools { tool: 'A' calls: 8 }");
  Send(b_, 1, "tools { tool: 'A' calls: 16 }");
  EXPECT_EQ(Tools().tools(0).calls(), 31);
  EXPECT_EQ(Tools("hosts: 'team=blue'").tools(0).calls(), 20);
  EXPECT_EQ(Tools("hosts: 'team=blue'").tools(0).tokens(), 7);

  world_.Rewind();
  EXPECT_EQ(Tools().tools(0).calls(), 7);
}

TEST_F(ClosedDaysTest, ClosedDaysAreReadOnce) {
  Send(a_, 3, "tools { tool: 'A' calls: 1 }");
  const std::string before = Tools().DebugString();
  Must(world_.database().Write(
      [](sql::Connection& db) { return db.Execute("DELETE FROM tool_evidence"); }));
  EXPECT_EQ(Tools().DebugString(), before);
  EXPECT_EQ(ToolsAfresh("").tools_size(), 0);
}

TEST_F(ClosedDaysTest, AgreesWithAFreshServerThroughMidnightsAndRelabelling) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same run every time.
  b_.replica = 1;
  int64_t calls = 0;
  for (int step = 0; step < 60; ++step) {
    Machine& machine = random() % 2 == 0 ? a_ : b_;
    const auto days_ago = static_cast<int64_t>(random() % 3);
    Send(machine, days_ago, fmt::format("tools {{ tool: 'T{}' calls: 1 }}", random() % 3));
    if (step == 30) Relabel("a", "blue");
    for (const char* request : {"hosts: 'team=blue'", "days: 1", ""}) {
      ASSERT_EQ(Tools(request).DebugString(), ToolsAfresh(request).DebugString()) << step;
    }
    int64_t counted = 0;
    const v1::ListToolsResponse all = Tools();
    for (const v1::ToolAdvice& tool : all.tools()) counted += tool.calls();
    ASSERT_EQ(counted, ++calls);
    world_.Pass(absl::Minutes(45));
  }
}

}  // namespace
}  // namespace secateur::testing
