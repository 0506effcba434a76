#include "common/ledger/csv.h"
#include "server/admin/handlers.h"
#include "tests/server/ledger/month_fixture.h"

namespace secateur::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::StartsWith;

TEST_F(MonthTest, EveryGroupingAddsUpToTheSameTotal) {
  Send(a_, Booked(Traffic(1, 150)));
  Relabel("a", "green");
  Send(a_, Booked({Request("claude-opus-5", {.input = 1000})}));
  Send(b_, Booked(Traffic(2, 150)));
  SetPrices("endpoints: [{multiplier: 0.9}]");
  ASSERT_OK(Reprice());
  const std::vector<std::string> groups = {"host",  "label:team", "caller:team", "caller:user",
                                           "model", "billing",    "lever",       "correction"};
  const std::string total = world_.Usage("window: '30d'").totals().DebugString();
  for (size_t i = 0; i < groups.size(); ++i) {
    for (size_t j = i + 1; j < groups.size(); ++j) {
      for (const char* more :
           {"'", ",client' labels: 'now' resolution: 'day' tz: 'Asia/Kolkata'"}) {
        const std::string query = "window: '30d' group: '" + groups[i] + "," + groups[j] + more;
        SCOPED_TRACE(query);
        const v1::UsageAnswer answer = world_.Usage(query);
        ASSERT_EQ(answer.totals().DebugString(), total);
        for (const auto* rows : {&answer.groups(), &answer.buckets(), &answer.periods()}) {
          int64_t spend = 0;
          for (const v1::Counts& row : *rows) spend += row.cost_micros();
          ASSERT_EQ(spend, answer.totals().cost_micros());
        }
      }
    }
  }
}

TEST_F(MonthTest, TheRollUpOfACallerAgreesWithTheHostsOwnRows) {
  Send(a_, Booked(Traffic(3, 200)));
  Send(b_, Booked({Request("claude-opus-5", {.input = 1000})}));
  Relabel("a", "green");
  for (const std::string query :
       {"group: 'caller:team'", "group: 'caller:user,model'", "group: 'label:team,caller:team'",
        "group: 'label:team,caller:team' labels: 'now'"}) {
    // A selector that names hosts is answered from their own rows.
    EXPECT_EQ(SpendBy("window: '30d' " + query), SpendBy("window: '30d' hosts: 'host' " + query));
  }
  EXPECT_THAT(SpendBy("window: '30d' group: 'caller:team'"),
              ElementsAre(Key("(none)"), Key("t0"), Key("t1"), Key("t2")));
  EXPECT_EQ(SpendBy("window: '30d' group: 'caller:team' hosts: 'team=blue'"),
            (Groups{{"(none)", 5000}}));
  EXPECT_THAT(ledger::UsageCsv(world_.Usage("window: '30d' group: 'caller:team,model'")),
              StartsWith("start,caller:team,model,requests,"));

  Expire({.minutes = absl::Hours(24)});
  EXPECT_EQ(Int(fmt::format("SELECT COUNT(*) FROM ledger WHERE grain = 60 AND start < {}",
                            absl::ToUnixSeconds(world_.now - absl::Hours(26)))),
            0);
}

TEST_F(MonthTest, AKeyThatNoHostHasIsAnErrorWithTheNearest) {
  Send(a_, Booked(Traffic(4, 5)));
  const auto error = [&](const std::string& group) {
    return ErrorOf(
        world_.Try<v1::GetUsageResponse, v1::GetUsageRequest>("query { group: '" + group + "' }"));
  };
  EXPECT_THAT(error("label:Team"), HasSubstr("did you mean label:team?"));
  EXPECT_THAT(error("model,caller:usr"), HasSubstr("did you mean caller:user?"));
  EXPECT_THAT(error("label:cost-centre"), HasSubstr("there are host, team"));
}

TEST_F(MonthTest, ALimitedViewerLearnsNoKeyOfAnotherTeam) {
  Send(world_.Add("c", {{"team", "red"}, {"merger", "x"}}), Booked(Traffic(4, 5)));
  Send(b_, OneRequest(world_.now, 7));
  server::Api api(world_.database(), world_.policy, [&] { return world_.now; }, nullptr);
  server::AddHandlers(api);
  const auto ask = [&](const std::string& limit, const std::string& group) {
    const auto made = Must(world_.Try<v1::CreateTokenResponse, v1::CreateTokenRequest>(
        "role: ROLE_VIEWER hosts: '" + limit + "'"));
    return api.Invoke<v1::GetUsageResponse>(
        made.secret(), FromText<v1::GetUsageRequest>("more_queries { group: '" + group + "' }"));
  };
  for (const char* limit : {"team=blue", "host=b"}) {
    EXPECT_EQ(Must(ask(limit, "label:team")).more_answers(0).caller_names_size(), 0);
    EXPECT_THAT(ErrorOf(ask(limit, "label:merger")), EndsWith("there are host, team"));
    EXPECT_THAT(ErrorOf(ask(limit, "label:mergr")), EndsWith("there are host, team"));
    EXPECT_THAT(ErrorOf(ask(limit, "caller:user")), EndsWith("under `callers`"));
    EXPECT_THAT(ErrorOf(ask(limit, "caller:usr")), EndsWith("under `callers`"));
  }
  EXPECT_THAT(Must(ask("team=red", "label:merger,caller:user")).answer().caller_names(),
              ElementsAre("team", "user"));
}

TEST_F(MonthTest, CiJobsWithTheSameLabelsAreOneRow) {
  for (const char* name : {"job1", "job2", "job3"}) {
    Send(world_.Add(name, {{"repo", "web"}}), OneRequest(world_.now, 10));
  }
  Send(a_, OneRequest(world_.now, 7));
  Must(world_.database().Write([](sql::Connection& db) {
    return db.Execute("UPDATE hosts SET ephemeral = 1 WHERE name LIKE 'job%'");
  }));
  EXPECT_EQ(SpendBy("group: 'host'"), (Groups{{"(jobs: repo=web)", 30}, {"a", 7}}));
  EXPECT_THAT(SpendBy("group: 'label:host'"), Contains(Key("job2")));
}

}  // namespace
}  // namespace secateur::testing
