#include <map>
#include <random>

#include "secateur/v1/admin_usage.pb.h"
#include "server/ledger/evidence.h"
#include "server/ledger/retention.h"
#include "tests/server/support/world.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Groups = std::map<std::string, int64_t>;

class LedgerTest : public ::testing::Test {
 protected:
  Groups SpendBy(const std::string& query) {
    Groups groups;
    const v1::UsageAnswer answer = world_.Usage(query);
    for (const v1::Counts& group : answer.groups()) groups[group.group()] = group.cost_micros();
    return groups;
  }

  void Relabel(const std::string& host, const std::string& team) {
    Must(world_.Try<v1::LabelHostsResponse, v1::LabelHostsRequest>(fmt::format(
        "assignments {{ host: '{}' labels {{ key: 'team' value: '{}' }} }}", host, team)));
  }

  void Expire(const server::Keep& keep) {
    for (bool more = true; more;) {
      Must(world_.database().Write([&](sql::Connection& db) {
        more = Must(server::ExpireSome(db, keep, world_.now));
        return absl::OkStatus();
      }));
    }
  }

  int64_t DatabaseBytes() {
    int64_t bytes = 0;
    Must(world_.database().Read([&](sql::Connection& db) {
      bytes = *Must(db.QueryInt("PRAGMA page_count")) * *Must(db.QueryInt("PRAGMA page_size"));
      return absl::OkStatus();
    }));
    return bytes;
  }

  World world_;
  Machine& a_ = world_.Add("a", {{"team", "red"}});
  Machine& b_ = world_.Add("b", {{"team", "blue"}});
};

TEST_F(LedgerTest, AnyWindowAndGroupingEqualsAPlainSumOfTheRows) {
  struct Row {
    int64_t minute;
    std::string host, team, model;
    int64_t micros;
  };
  std::vector<Row> rows;
  std::mt19937_64 random(1);
  const int64_t end = absl::ToUnixSeconds(world_.now);
  for (int i = 0; i < 600; ++i) {
    const bool on_a = random() % 2 == 0;
    const Row row{end - 60 * static_cast<int64_t>(random() % 7200), on_a ? "a" : "b",
                  on_a ? "red" : "blue", fmt::format("m{}", random() % 4),
                  static_cast<int64_t>(1 + random() % 1000)};
    (on_a ? a_ : b_).Commit(OneRequest(absl::FromUnixSeconds(row.minute), row.micros, row.model));
    rows.push_back(row);
  }
  world_.Settle();

  const auto stamp = [](int64_t time) {
    return absl::FormatTime(absl::FromUnixSeconds(time), absl::UTCTimeZone());
  };
  const std::pair<const char*, std::string Row::*> groupings[] = {
      {"host", &Row::host}, {"label:team", &Row::team}, {"model", &Row::model}};
  for (int i = 0; i < 90; ++i) {
    const int64_t from = end - 60 * static_cast<int64_t>(2 + random() % 7200);
    const int64_t to = from + 60 * static_cast<int64_t>(1 + random() % ((end - from) / 60 - 1));
    const auto& [group, field] = groupings[i % 3];
    const char* hosts = std::array{"", "team=red", "host=a"}[i / 3 % 3];
    Groups expected;
    for (const Row& row : rows) {
      if (row.minute >= from && row.minute < to && (*hosts == '\0' || row.host == "a")) {
        expected[row.*field] += row.micros;
      }
    }
    const std::string query =
        fmt::format("from: '{}' to: '{}' group: '{}' hosts: '{}' tz: '{}' resolution: '{}'",
                    stamp(from), stamp(to), group, hosts,
                    std::array{"UTC", "Asia/Kolkata", "America/New_York"}[random() % 3],
                    std::array{"total", "day", "hour"}[random() % 3]);
    ASSERT_EQ(SpendBy(query), expected) << query;
  }
}

TEST_F(LedgerTest, ARowKeepsTheLabelsOfItsTimeEvenIfItArrivesAfterARelabelling) {
  a_.Spend(1);
  world_.Settle();
  a_.Cut(true);
  world_.now += absl::Minutes(5);
  a_.Spend(10);
  world_.now += absl::Minutes(5);
  Relabel("a", "green");
  world_.now += absl::Minutes(5);
  a_.Spend(100);
  world_.Settle();
  EXPECT_EQ(SpendBy("group: 'label:team'"), (Groups{{"red", 11}, {"green", 100}}));
  EXPECT_EQ(SpendBy("group: 'label:team' labels: 'now'"), (Groups{{"green", 111}}));
  EXPECT_EQ(SpendBy("group: 'host' hosts: 'team=red'"), (Groups{{"a", 11}}));
  EXPECT_EQ(world_.Usage("hosts: 'team=red'").hosts(), 1);
  EXPECT_EQ(SpendBy("group: 'model' hosts: 'team=green' labels: 'now'"), (Groups{{"m", 111}}));
  EXPECT_EQ(SpendBy("group: 'label:site'"), (Groups{{"(none)", 111}}));
}

TEST_F(LedgerTest, AWrongClockIsCorrectedAndShown) {
  a_.clock_error = absl::Hours(-50);
  b_.clock_error = absl::Hours(24 * 900);
  a_.Spend(1);
  b_.Spend(2);
  world_.Settle();
  EXPECT_EQ(SpendBy("window: '5m' group: 'host'"), (Groups{{"a", 1}, {"b", 2}}));
  EXPECT_THAT(world_.HostNamed("a").error(), HasSubstr("clock is 50h behind"));
}

TEST_F(LedgerTest, AHostThatIsAwayIsLateUntilItHasReportedOrAgedOut) {
  world_.Settle();
  EXPECT_EQ(world_.Usage().late_hosts(), 0);
  a_.Spend(5);
  world_.Pass(absl::Minutes(1));
  a_.Stop();
  world_.Pass(absl::Hours(24 * 7));
  EXPECT_EQ(world_.Usage().late_hosts(), 1);
  EXPECT_EQ(world_.Usage("from: '2027-02-01 11:00' to: '2027-02-01 12:01'").late_hosts(), 0);
  world_.Pass(absl::Hours(24 * 24));
  EXPECT_EQ(world_.HostNamed("a").state(), v1::HOST_STATE_GONE);
  EXPECT_EQ(world_.Usage().late_hosts(), 0);
  EXPECT_EQ(SpendBy("window: '60d' group: 'host'"), (Groups{{"a", 5}}));
}

TEST_F(LedgerTest, ARestoreOlderThanWhatAgentsKeepIsFlagged) {
  world_.Settle();
  world_.BackUp();
  a_.Spend(1);
  world_.Pass();
  world_.now += absl::Hours(8 * 24);
  a_.Spend(20);
  world_.Settle();
  ASSERT_OK(a_.outbox().Prune());
  world_.Restore();
  world_.Settle();
  const v1::UsageAnswer answer = world_.Usage();
  EXPECT_EQ(answer.totals().cost_micros(), 20);
  EXPECT_EQ(answer.gap_hosts(), 1);
  EXPECT_THAT(answer.notes(),
              Contains(HasSubstr("no longer had batches that the server lacks (a)")));
}

TEST_F(LedgerTest, AKillIsFlaggedAndACleanStopIsNot) {
  world_.Settle();
  a_.Stop();
  b_.Kill();
  a_.Boot();
  b_.Boot();
  world_.Pass();
  EXPECT_THAT(world_.Usage("hosts: 'team=red'").notes(), IsEmpty());
  EXPECT_THAT(world_.Usage("hosts: 'team=blue'").notes(), Contains(HasSubstr("killed")));
  world_.Pass(absl::Hours(3));
  EXPECT_EQ(world_.Usage("window: '1h'").gap_hosts(), 0);
}

TEST_F(LedgerTest, AnInvalidBatchIsFlaggedAndHoldsUpNothing) {
  a_.Spend(-5);
  a_.Commit(OneRequest(world_.now, 1, std::string(2000, 'x')));
  a_.Spend(7);
  world_.Settle();
  EXPECT_EQ(world_.Spend(), 7);
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("not valid (a)")));
}

TEST_F(LedgerTest, MinutesExpireAndTheirSumsStay) {
  world_.now += absl::Minutes(30);
  a_.Spend(3);
  world_.Settle();
  const std::string half_hour = "from: '2027-02-01 12:30' to: '2027-02-01 12:31'";
  world_.now += absl::Hours(30 * 24);
  Expire({});
  EXPECT_THAT(world_.Usage(half_hour).notes(), IsEmpty());
  world_.now += absl::Hours(2 * 24);
  Expire({});
  EXPECT_EQ(world_.Usage(half_hour).totals().cost_micros(), 3);
  EXPECT_THAT(world_.Usage(half_hour).notes(), Contains(HasSubstr("whole UTC hours")));
  Expire({absl::Hours(24), absl::Hours(24), absl::Hours(24)});
  EXPECT_EQ(world_.Spend(), 0);
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("keeps nothing from before")));
}

TEST_F(LedgerTest, EvidenceAddsUpForEachHostAndExpires) {
  const auto report = FromText<v1::Report>(fmt::format(
      "tools {{ day: {0} tool: 'T' bytes: 9 calls: 2 }} revisions {{ minute: {0} list: 'l' "
      "revision: 3 conversations: 1 removed_tool_calls {{ tool: 'T' calls: 4 }} }}",
      absl::ToUnixSeconds(world_.now)));
  for (Machine* machine : {&a_, &a_, &b_}) {
    machine->Commit(report);
    world_.Pass();
  }
  const auto seen = [&] {
    std::vector<std::string> lines;
    Must(world_.database().Read([&](sql::Connection& db) {
      Must(server::VisitToolRows(
          db, absl::UnixEpoch(), [](int64_t host) { return host == 1; },
          [&](int64_t, const v1::ToolRow& row) {
            lines.push_back(fmt::format("{} bytes, {} calls", row.bytes(), row.calls()));
          }));
      return server::VisitRevisionRows(
          db, "l", absl::UnixEpoch(), [&](int64_t host, const auto& row) {
            lines.push_back(fmt::format("{}: {}, {}", host, row.conversations(),
                                        row.removed_tool_calls(0).calls()));
          });
    }));
    return lines;
  };
  EXPECT_THAT(seen(), ::testing::ElementsAre("9 bytes, 4 calls", "1: 2, 8", "2: 1, 4"));
  world_.now += server::kKeepEvidence + absl::Hours(48);
  Expire({});
  EXPECT_THAT(seen(), IsEmpty());
}

TEST_F(LedgerTest, EndlessModelNamesFoldIntoOneAndLoseNoMoney) {
  for (int batch = 0; batch < 10; ++batch) {
    v1::Report report;
    for (int i = 0; i < 1000; ++i) {
      report.MergeFrom(OneRequest(world_.now, 1, fmt::format("m{}-{}", batch, i)));
    }
    a_.Commit(report);
  }
  b_.Commit(OneRequest(world_.now, 5, "sound"));
  world_.Settle();
  Groups groups = SpendBy("group: 'model'");
  EXPECT_EQ(groups.size(), 502);
  EXPECT_EQ(groups["(other)"], 9500);
  EXPECT_EQ(groups["sound"], 5);
  EXPECT_LT(DatabaseBytes(), 1 << 20);
}

TEST_F(LedgerTest, AHostThatFloodsWaitsWhileOthersAreServed) {
  world_.Settle();
  // Each of these fills a day of evidence of its own with 4 MB.
  const std::string padding(1000, 'x');
  for (int day = 0; day < 24; ++day) {
    v1::Report report = OneRequest(world_.now, 1);
    for (int i = 0; i < 4000; ++i) {
      v1::ToolRow& row = *report.add_tools();
      row.set_day(absl::ToUnixSeconds(world_.now - absl::Hours(24 * day)));
      row.set_tool(padding + std::to_string(i));
    }
    a_.Commit(report);
  }
  b_.Spend(1000);
  world_.SetList("name: 'l' remove { names: 'T' }");
  world_.Pass();
  EXPECT_LT(world_.Spend(), 1000 + 12) << "its share of time should have run out";
  EXPECT_GT(world_.Spend(), 1000);
  for (int i = 0; i < 10; ++i) world_.Pass(absl::Seconds(10));
  EXPECT_LT(DatabaseBytes(), 72 << 20);
  EXPECT_THAT(world_.HostNamed("a").error(), HasSubstr("more than its share"));
  EXPECT_EQ(a_.config.policy().current().lists_size(), 1);

  for (int i = 0; i < 12; ++i) world_.Pass(absl::Hours(4));
  EXPECT_EQ(world_.Spend(), 1000 + 24) << "its figures should only have waited";
}

}  // namespace
}  // namespace secateur::testing
