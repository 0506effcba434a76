#include <map>
#include <random>

#include "server/fleet/session.h"
#include "server/ledger/evidence.h"
#include "server/ledger/tool_sums.h"
#include "server/store/partitions.h"
#include "tests/server/support/ledger_fixture.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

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

TEST_F(LedgerTest, EachDayOfAnyZoneHoldsItsOwnRowsAndNoOthers) {
  world_.now += absl::Hours(46 * 24);  // America changes its clocks in the window.
  std::vector<std::tuple<absl::Time, std::string, int64_t>> rows;
  std::mt19937_64 random(2);
  for (int i = 0; i < 60; ++i) {
    const auto& [time, model, micros] = rows.emplace_back(
        world_.now - absl::Minutes(random() % 14'000), fmt::format("m{}", random() % 3), i + 1);
    a_.Commit(OneRequest(time, micros, model));
  }
  world_.Settle();
  for (const char* name : {"Europe/Berlin", "America/New_York", "Asia/Kolkata", "Pacific/Apia"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    Groups expected;
    for (const auto& [time, model, micros] : rows) {
      expected[absl::FormatTime("%F", time, zone) + model] += micros;
    }
    for (const char* hosts : {"", "host=a"}) {
      const v1::UsageAnswer answer = world_.Usage(fmt::format(
          "window: '10d' group: 'model' resolution: 'day' tz: '{}' hosts: '{}'", name, hosts));
      Groups buckets;
      for (const v1::Counts& bucket : answer.buckets()) {
        buckets[bucket.start().substr(0, 10) + bucket.group()] = bucket.cost_micros();
      }
      EXPECT_EQ(buckets, expected) << name;
    }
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
}

TEST_F(LedgerTest, TodaysLabelsRegroupHistoryWhetherFewHostsMovedOrMany) {
  std::map<std::string, std::pair<std::string, int64_t>> hosts;
  for (int i = 0; i < 40; ++i) {
    const std::string name = fmt::format("h{}", i);
    hosts[name].first = fmt::format("t{}", i / 2);
    world_.Add(name, {{"team", hosts[name].first}});
  }
  std::mt19937_64 random(1);
  for (int round = 0; round < 12; ++round) {
    for (Machine& machine : world_.machines) {
      const auto micros = static_cast<int64_t>(1 + random() % 1000);
      if (hosts.contains(machine.name) && machine.Spend(micros))
        hosts[machine.name].second += micros;
    }
    world_.Pass(absl::Hours(5));
    const std::string moved = fmt::format("h{}", random() % hosts.size());
    Relabel(moved, hosts[moved].first = fmt::format("t{}", random() % 20));
    Groups expected;
    for (const auto& [name, host] : hosts) expected[host.first] += host.second;
    ASSERT_EQ(SpendBy("group: 'label:team' labels: 'now' tz: 'Asia/Kolkata' resolution: 'day'"),
              expected);
    const std::string& team = hosts[moved].first;
    ASSERT_EQ(SpendBy("group: 'model' labels: 'now' hosts: 'team=" + team + "'"),
              (Groups{{"m", expected[team]}}));
    ASSERT_EQ(SpendBy("group: 'host' resolution: 'hour' hosts: 'host=" + moved + "'"),
              (Groups{{moved, hosts[moved].second}}));
  }
}

TEST_F(LedgerTest, ADatabaseThatGoesBackUnderAnOpenStreamGetsItsFiguresAgain) {
  world_.Settle();
  world_.BackUp();
  a_.Spend(1);
  world_.Pass();
  world_.Rewind();
  a_.Spend(20);
  world_.Pass();
  EXPECT_EQ(world_.Spend(), 21);
  EXPECT_THAT(world_.Usage().notes(), IsEmpty());
}

TEST_F(LedgerTest, AStreamThatAHostHasLeftForAnotherReplicaHasNoSay) {
  world_.Settle();
  const int64_t old_stream = a_.wire().id;
  a_.Cut(/*noticed=*/false);
  a_.replica = 1;
  world_.Pass();
  world_.hub(0).Closed(old_stream);
  world_.hub(0).Step(world_.now);
  EXPECT_EQ(world_.HostNamed("a").state(), v1::HOST_STATE_CONNECTED);
}

TEST_F(LedgerTest, AThrowawayHostWhoseServerDiedIsFlaggedUntilItIsBack) {
  world_.Settle();
  Must(world_.database().Write([](sql::Connection& db) {
    return db.Execute("UPDATE hosts SET ephemeral = 1 WHERE name = 'a'");
  }));
  world_.KillServer();
  world_.now += absl::Minutes(11);
  world_.StartServer();
  Must(world_.database().Write([&](sql::Connection& db) {
    return server::EndSilentStreams(db, world_.now - absl::Minutes(10), world_.now);
  }));
  EXPECT_THAT(world_.Usage().notes(),
              Contains(HasSubstr("stopped without sending its last figures (a)")));
  world_.Settle();
  EXPECT_THAT(world_.Usage().notes(), IsEmpty());
}

TEST_F(LedgerTest, RetentionDropsPartitionsAndDeletesOnlyWhatCameWithoutOne) {
  if (!OnPostgres()) GTEST_SKIP();
  a_.Commit(OneRequest(world_.now - absl::Hours(48), 1));
  a_.Spend(20);
  world_.Settle();
  Must(world_.database().Write([&](sql::Connection& db) {
    const int64_t now = absl::ToUnixSeconds(world_.now);
    return server::AddPartitions(db, server::kMinuteRows, now - 2 * 86400, now + 86400);
  }));
  const std::string partitions =
      "SELECT COUNT(*) FROM pg_inherits WHERE inhparent = 'ledger_minutes'::regclass";
  EXPECT_EQ(Int(partitions), 4) << "yesterday's, today's, tomorrow's and the rest";
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger_minutes_20270201"), 2);
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger_minutes_rest"), 2);

  world_.now += absl::Hours(31 * 24 + 12);
  Expire({});
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger_minutes_20270201"), 2);
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger_minutes_rest"), 0);
  world_.now += absl::Hours(1);
  Expire({});
  EXPECT_EQ(Int(partitions), 2);
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger_minutes"), 0);
  EXPECT_EQ(world_.Spend(), 21);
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
  ASSERT_OK(a_.outbox().Prune(a_.now()));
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
  EXPECT_THAT(world_.Usage().notes(), Contains(HasSubstr("have been deleted")));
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
      Must(server::VisitToolRows(db, absl::UnixEpoch(), world_.now, std::vector<int64_t>{1},
                                 [&](int64_t, const v1::ToolRow& row) {
                                   lines.push_back(
                                       fmt::format("{} bytes, {} calls", row.bytes(), row.calls()));
                                 }));
      return server::VisitRevisionRows(
          db, "l", absl::UnixEpoch(), [&](int64_t host, const auto& row) {
            lines.push_back(fmt::format("{}: {}, {}", host, row.conversations(),
                                        row.removed_tool_calls(0).calls()));
          });
    }));
    return lines;
  };
  EXPECT_THAT(seen(), ::testing::UnorderedElementsAre("9 bytes, 4 calls", "1: 2, 8", "2: 1, 4"));
  world_.now += server::kKeepEvidence + absl::Hours(9 * 24);
  Expire({});
  EXPECT_THAT(seen(), IsEmpty());
}

}  // namespace
}  // namespace secateur::testing
