// Wrong clocks, lost databases and failing transactions.
#include "tests/server/support/ledger_fixture.h"

namespace secateur::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

constexpr absl::Duration kYear = absl::Hours(365 * 24);
constexpr absl::Duration kFortyDays = absl::Hours(40 * 24);

class BadDayTest : public LedgerTest {
 protected:
  BadDayTest() {
    world_.KeepHouse(absl::ZeroDuration());
    a_.Spend(1);
    world_.Pass();
    world_.Pass(absl::Seconds(31));
  }

  void RestartServerWithClockMoved(absl::Duration by) {
    world_.KillServer();
    world_.ShiftServerClock(by);
    world_.StartServer();
    world_.KeepHouse(absl::ZeroDuration());
    world_.Pass();
  }

  int64_t SpendOfLastHour() {
    return world_.Usage("window: '1h' resolution: 'minute'").totals().cost_micros();
  }
};

TEST_F(BadDayTest, FiguresWaitWhileTheServersClockIsAYearOffEitherWay) {
  int64_t spent = 1;
  for (const absl::Duration wrong : {kYear, -kYear}) {
    a_.Spend(10);
    RestartServerWithClockMoved(wrong);
    EXPECT_THAT(world_.HostNamed("a").error(), HasSubstr("server's clock has jumped"));
    EXPECT_EQ(a_.outbox().Backlog().value_or(0), 1);
    RestartServerWithClockMoved(-wrong);
    EXPECT_EQ(SpendOfLastHour(), spent += 10);
    EXPECT_EQ(world_.Usage().gap_hosts(), 0);
  }
}

TEST_F(BadDayTest, AClockThatIsSetRightUnderARunningServerLetsThemIn) {
  a_.Spend(10);
  RestartServerWithClockMoved(kYear);
  world_.ShiftServerClock(-kYear);
  world_.Pass();
  EXPECT_EQ(SpendOfLastHour(), 11);
}

TEST_F(BadDayTest, AServerThatWasReallyAwayForAYearTakesFiguresAtOnceAndDeletesADayLater) {
  const std::string old_minutes =
      fmt::format("SELECT COUNT(*) FROM ledger WHERE grain = 60 AND start <= {}",
                  absl::ToUnixSeconds(world_.now));
  world_.now += kYear;
  world_.KeepHouse(absl::ZeroDuration());
  a_.Spend(10);
  world_.Pass();
  EXPECT_EQ(SpendOfLastHour(), 10);
  EXPECT_GT(Int(old_minutes), 0);
  world_.now += absl::Hours(24);
  world_.KeepHouse(absl::Hours(24));
  EXPECT_EQ(Int(old_minutes), 0);
}

TEST_F(BadDayTest, ABatchIsDatedRightThoughItsHostsClockWasSetBeforeItWasSent) {
  int64_t spent = 1;
  const absl::Duration right;
  for (const auto& [stamped, sent] : {std::pair(-kFortyDays, right),
                                      {kFortyDays, right},
                                      {right, kFortyDays},
                                      {right, -kFortyDays}}) {
    a_.Cut(/*noticed=*/true);
    a_.clock_error = stamped;
    a_.Spend(10);
    a_.clock_error = sent;
    world_.Pass(absl::Minutes(2));
    EXPECT_EQ(SpendOfLastHour(), spent += 10);
  }
}

TEST_F(BadDayTest, AHostThatLosesItsDatabaseStaysItselfAndIsFlaggedOnce) {
  const std::string key = a_.key;
  a_.Spend(10);
  a_.LoseDatabase();
  for (int start = 0; start < 2; ++start) {
    ASSERT_TRUE(a_.Boot());
    world_.Pass(absl::Hours(25));
    EXPECT_EQ(a_.key, key);
    EXPECT_TRUE(a_.connected());
    a_.Stop();
  }
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("database was damaged")));
  EXPECT_EQ(Int("SELECT COUNT(*) FROM gaps"), 1);
}

TEST_F(BadDayTest, AStreamsEndIsRecordedThoughTheFirstTransactionFails) {
  if (OnPostgres()) GTEST_SKIP() << "the fault is injected into SQLite";
  world_.disk.full.insert(world_.server_folder());
  a_.Stop();
  world_.hub().Step(world_.now);
  EXPECT_GT(world_.hub().counters().database_failures, 0);
  world_.disk.full.clear();
  world_.Pass();
  EXPECT_EQ(world_.HostNamed("a").state(), v1::HOST_STATE_AWAY);
}

}  // namespace
}  // namespace secateur::testing
