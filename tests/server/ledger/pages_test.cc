#include "server/ledger/pages.h"

#include <random>

#include "secateur/v1/ledger_pages.pb.h"
#include "server/ledger/tool_sums.h"
#include "tests/server/ledger/month_fixture.h"
#include "tests/support/paths.h"

namespace secateur::testing {
namespace {

using ::testing::HasSubstr;

class PagesTest : public MonthTest {
 protected:
  void Execute(const std::string& script) {
    Must(world_.database().Write([&](sql::Connection& db) { return db.RunScript(script); }));
  }

  std::vector<std::string> AnswersInHalfHourZones() {
    std::vector<std::string> answers;
    for (const char* group : {"", "host", "model", "host,model", "caller:user", "label:team"}) {
      for (const char* when : {"tz: 'Asia/Kolkata' resolution: 'day' window: '21d'",
                               "tz: 'Asia/Kathmandu' resolution: 'day' window: '21d'",
                               "tz: 'America/St_Johns' resolution: 'hour' window: '5d'",
                               "tz: 'Asia/Kolkata' window: 'yesterday' labels: 'now'",
                               "resolution: '30m' window: '3d' hosts: 'host=a'"}) {
        answers.push_back(world_.Usage(fmt::format("group: '{}' {}", group, when)).DebugString());
      }
    }
    return answers;
  }
};

TEST_F(PagesTest, HalfHoursGiveWhatMinutesDo) {
  // Enough that one host's pages are looked up, and not passed over.
  for (int i = 0; i < 12; ++i) world_.Add(fmt::format("idle{}", i), {{"team", "red"}});
  Send(a_, Booked(Traffic(1, 400)));
  Send(b_, Booked(Traffic(2, 200)));
  Relabel("a", "green");
  Send(a_, Booked(Traffic(3, 100)));
  SetPrices("endpoints: [{multiplier: 0.9}]");
  ASSERT_OK(Reprice());
  const std::vector<std::string> from_halves = AnswersInHalfHourZones();
  Execute("UPDATE ledger SET first_half = NULL");
  ASSERT_NE(AnswersInHalfHourZones(), from_halves) << "the halves were not read";
  // The rows of 0.1.0 have no halves, so after an upgrade their minutes are read.
  Execute("ALTER TABLE ledger DROP COLUMN first_half;" +
          Contents(SourcePath("migrations/server/0010_half_hours.sql")));
  EXPECT_EQ(AnswersInHalfHourZones(), from_halves);

  // Late figures for those rows, and new ones, in windows that span the upgrade.
  world_.Pass(absl::Hours(4 * 24));
  Send(a_, Booked(Traffic(4, 300)));
  const std::vector<std::string> from_both = AnswersInHalfHourZones();
  Execute("UPDATE ledger_horizons SET since = since + 30 * 86400 WHERE grain = 1800");
  EXPECT_EQ(AnswersInHalfHourZones(), from_both);
}

TEST_F(PagesTest, APageIsTheMessageThatItsSchemaDescribes) {
  Send(a_, Booked(Traffic(4, 50)));
  int64_t spend = 0;
  Must(world_.database().Read([&](sql::Connection& db) {
    return db.Query("SELECT cells FROM ledger WHERE scope = 0 AND grain = 86400", {},
                    [&](const sql::Row& row) {
                      v1::LedgerPage page;
                      ASSERT_TRUE(page.ParseFromString(row.Text(0)));
                      EXPECT_EQ(page.SerializeAsString(), row.View(0));
                      for (const v1::LedgerCell& cell : page.cells()) {
                        spend += cell.counts().cost_micros();
                      }
                    });
  }));
  EXPECT_GT(spend, 0);
  EXPECT_EQ(spend, world_.Usage("window: '30d'").totals().cost_micros());
}

TEST_F(PagesTest, ADamagedPageIsAnErrorAndNoSmallerSum) {
  Send(a_, OneRequest(world_.now, 7));
  Execute("UPDATE ledger SET cells = SUBSTR(cells, 1, LENGTH(cells) - 1)");
  EXPECT_THAT(ErrorOf(world_.Try<v1::GetUsageResponse, v1::GetUsageRequest>("")),
              HasSubstr("unreadable LedgerPage"));
}

TEST_F(PagesTest, TodaysLabelsGiveWhatTheHostsOwnRowsDoHoweverTheyMoved) {
  std::vector<Machine*> machines;
  for (int i = 0; i < 9; ++i) {
    machines.push_back(&world_.Add(fmt::format("h{}", i), {{"team", fmt::format("t{}", i / 3)}}));
    Send(*machines.back(), Booked(Traffic(i, 12)));
  }
  std::mt19937_64 random(1);
  for (int round = 0; round < 12; ++round) {
    // First a whole team is renamed, host by host. Then hosts scatter, and some come back.
    Machine& moved = *machines[round < 3 ? round : random() % machines.size()];
    Relabel(moved.name, round < 3 ? "new" : fmt::format("t{}", random() % 3));
    Send(moved, Booked({Request("claude-opus-5", {.input = 1000})}));
    world_.Pass(absl::Hours(17));
    for (Machine* machine : machines) {
      Send(*machine, Booked({Request("claude-opus-5", {.input = 100})}));
    }
    for (const char* group : {"label:team", "label:team,caller:team,model"}) {
      for (const std::string hosts : {"team", "team=t0", "team!=t1"}) {
        const auto ask = [&](const std::string& selector) {
          return world_
              .Usage(fmt::format("window: '30d' labels: 'now' resolution: 'day' tz: "
                                 "'Europe/Berlin' group: '{}' hosts: '{}'",
                                 group, selector))
              .DebugString();
        };
        // A selector that names hosts is answered from their own rows.
        ASSERT_EQ(ask(hosts), ask(hosts + ",host")) << round << group << hosts;
      }
    }
  }
}

TEST_F(PagesTest, ToolRowsAddUpInAnyOrderOfToolsAndDays) {
  const auto report = [&](std::initializer_list<std::pair<const char*, int>> tools) {
    v1::Report made;
    for (const auto& [name, days_ago] : tools) {
      v1::ToolRow& row = *made.add_tools();
      row.set_tool(name);
      row.set_day(absl::ToUnixSeconds(world_.now) - days_ago * 86400);
      row.set_calls(1);
    }
    return made;
  };
  a_.Commit(report({{"x", 0}, {"y", 1}, {"z", 0}, {"x", 0}, {"x", 1}}));
  a_.Commit(report({{"y", 1}, {"z", 0}, {"w", 0}, {"x", 0}}));
  b_.Commit(report({{"z", 0}}));
  world_.Settle();
  std::vector<std::string> rows;
  Must(world_.database().Read([&](sql::Connection& db) {
    return server::VisitToolRows(
        db, absl::UnixEpoch(), world_.now, std::vector<int64_t>{1, 2},
        [&](int64_t, const v1::ToolRow& row) {
          rows.push_back(fmt::format("{}{}={}", row.tool(),
                                     (absl::ToUnixSeconds(world_.now) - row.day()) / 86400,
                                     row.calls()));
        });
  }));
  EXPECT_THAT(rows,
              ::testing::UnorderedElementsAre("x0=3", "z0=2", "w0=1", "y1=2", "x1=1", "z0=1"));
}

}  // namespace
}  // namespace secateur::testing
