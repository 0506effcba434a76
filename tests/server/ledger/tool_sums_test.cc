// Past days of tool evidence are added up in advance. No answer may show that.
#include "server/ledger/tool_sums.h"

#include <random>

#include "secateur/v1/tools.pb.h"
#include "server/lists/tool_report.h"
#include "tests/server/support/ledger_fixture.h"

namespace secateur::testing {
namespace {

constexpr int64_t kDay = 86400;

class ToolSumsTest : public LedgerTest {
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

  void Sum() {
    Must(server::RefreshToolSums(world_.database(), world_.now, [] { return true; }));
  }

  // The answer if that table were empty.
  v1::ListToolsResponse ToolsWithout(const std::string& table, const std::string& request = "") {
    v1::ListToolsResponse response;
    const absl::Status undone = world_.database().Write([&](sql::Connection& db) {
      Must(db.Execute("DELETE FROM " + table));
      server::Call call{db, world_.policy, world_.now, "test"};
      response = Must(server::ReportOnTools(call, FromText<v1::ListToolsRequest>(request)));
      return absl::CancelledError("");
    });
    EXPECT_TRUE(absl::IsCancelled(undone));
    return response;
  }
};

TEST_F(ToolSumsTest, ALateRowCountsAtOnce) {
  Send(a_, 3, "tools { tool: 'A' calls: 1 tokens: 5 } tools { tool: 'B' calls: 10 }");
  Send(a_, 2, "tools { tool: 'B' calls: 10 } tools { tool: 'A' calls: 2 tokens: 9 }");
  Send(b_, 0, "tools { tool: 'A' calls: 4 tokens: 7 }");
  Sum();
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

  Sum();
  EXPECT_EQ(Tools().tools(0).calls(), 31);

  world_.Rewind();
  EXPECT_EQ(Tools().tools(0).calls(), 7);
}

TEST_F(ToolSumsTest, NoClosedDayIsReadAgainBeforeOrAfterMidnight) {
  for (const int days_ago : {2, 6, 7, 8, 29, 30, 31, 89, 90}) {
    Send(a_, days_ago, "tools { tool: 'A' calls: 1 }");
  }
  Sum();
  const auto calls = [&] {
    std::vector<int64_t> found;
    for (const char* request : {"days: 7", "days: 30", "days: 90"}) {
      found.push_back(ToolsWithout("tool_evidence", request).tools(0).calls());
    }
    return found;
  };
  EXPECT_THAT(calls(), ::testing::ElementsAre(3, 6, 9));
  world_.now = absl::FromUnixSeconds((absl::ToUnixSeconds(world_.now) / kDay + 1) * kDay);
  EXPECT_THAT(calls(), ::testing::ElementsAre(2, 5, 8));

  const int64_t rows = Int("SELECT COUNT(*) FROM tool_sums");
  world_.now += absl::Hours(12);
  Sum();
  EXPECT_EQ(Int("SELECT COUNT(*) FROM tool_sums"), rows);
}

TEST_F(ToolSumsTest, SumsFromAClockThatWasAheadHideNoRow) {
  const absl::Time now = world_.now;
  world_.now += absl::Hours(5 * 24);
  Sum();
  world_.now = now;
  Send(a_, 0, "tools { tool: 'A' calls: 1 }");
  EXPECT_EQ(Tools().tools_size(), 1);
  Sum();
  EXPECT_EQ(Int("SELECT MAX(until) - MIN(until) FROM tool_sums"), 0);
}

TEST_F(ToolSumsTest, AgreesWithTheRowsThroughMidnightsLateRowsAndRelabelling) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same run every time.
  b_.replica = 1;
  int64_t calls = 0;
  for (int step = 0; step < 60; ++step) {
    Machine& machine = random() % 2 == 0 ? a_ : b_;
    const auto days_ago = static_cast<int64_t>(random() % 2 == 0 ? 0 : random() % 35);
    const uint64_t tool = random() % 3;
    Send(machine, days_ago,
         fmt::format("tools {{ tool: 'T{}' calls: 1 conversations: 2 tokens: {} cost_micros: 9 }}",
                     tool, random() % 99));
    if (step == 30) Relabel("a", "blue");
    if (random() % 3 != 0) Sum();
    for (const char* request : {"hosts: 'team=blue'", "days: 1", "days: 7", "days: 20", ""}) {
      ASSERT_EQ(Tools(request).DebugString(), ToolsWithout("tool_sums", request).DebugString())
          << step;
    }
    int64_t counted = 0;
    const v1::ListToolsResponse all = Tools("days: 92");
    for (const v1::ToolAdvice& each : all.tools()) counted += each.calls();
    ASSERT_EQ(counted, ++calls);
    world_.Pass(absl::Minutes(75));
  }
}

}  // namespace
}  // namespace secateur::testing
