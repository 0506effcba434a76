#include <random>

#include "common/ledger/answer.h"
#include "common/ledger/counts.h"
#include "common/ledger/query.h"
#include "common/ledger/times.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::ledger {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

absl::Time At(const char* text) { return ParseInstant(text, absl::UTCTimeZone()).value(); }

// A Tuesday, two days after Europe's clocks went forward.
absl::Time Now() { return At("2027-03-30T10:17:42Z"); }

absl::StatusOr<UsagePlan> Plan(const std::string& query, const Retention& retention = {}) {
  return PlanUsage(testing::FromText<v1::UsageQuery>(query), Now(), retention);
}

TEST(CountsTest, EveryNumberIsAColumnAndSumsSaturate) {
  // All but start, group, its values and the two nets.
  EXPECT_EQ(Columns().size(), v1::Counts::descriptor()->field_count() - 5);
  auto sum = testing::FromText<v1::Counts>("cost_micros: 9223372036854775000 avoided_micros: 5");
  Add(testing::FromText<v1::Counts>("cost_micros: 1000 rewarm_micros: 7"), sum);
  EXPECT_EQ(sum.cost_micros(), INT64_MAX);
  EXPECT_EQ(sum.net_micros(), -2);
}

TEST(PlanTest, FindsWindowsAndBuckets) {
  const struct {
    const char* query;
    const char* from;
    const char* to;
    int buckets;
  } kCases[] = {
      {"", "2027-03-23T10:00:00Z", "2027-03-30T10:18:00Z", 8},
      {"window: '1H'", "2027-03-30T09:17:00Z", "2027-03-30T10:18:00Z", 61},
      {"window: '1h' resolution: '15m'", "2027-03-30T09:17:00Z", "2027-03-30T10:18:00Z", 5},
      {"window: '24h' group: 'model' resolution: 'total'", "2027-03-29T10:17:00Z",
       "2027-03-30T10:18:00Z", 0},
      {"window: 'month' tz: 'Europe/Berlin'", "2027-03-01T00:00:00+01:00",
       "2027-03-30T12:18:00+02:00", 30},
      {"window: 'last-month' resolution: 'week'", "2027-02-01T00:00:00Z", "2027-03-01T00:00:00Z",
       4},
      {"window: '2027-01' tz: 'Asia/Calcutta'", "2027-01-01T00:00:00+05:30",
       "2027-02-01T00:00:00+05:30", 31},
      {"window: '2027-03' resolution: 'total'", "2027-03-01T00:00:00Z", "2027-03-30T10:18:00Z", 1},
      {"from: '2027-03-28' to: '2027-03-28' tz: 'Europe/Berlin'", "2027-03-28T00:00:00+01:00",
       "2027-03-29T00:00:00+02:00", 23},
      {"from: '2027-03-30 09:00' to: '2027-03-30T09:10:01Z'", "2027-03-30T09:00:00Z",
       "2027-03-30T09:11:00Z", 11},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.query);
    ASSERT_OK_AND_ASSIGN(const UsagePlan plan, Plan(c.query));
    ASSERT_OK_AND_ASSIGN(const v1::UsageAnswer answer, AnswerBuilder(plan).Finish());
    EXPECT_EQ(answer.from(), c.from);
    EXPECT_EQ(answer.to(), c.to);
    EXPECT_EQ(answer.buckets_size(), c.buckets);
  }
}

TEST(PlanTest, NamesTheFieldAtFault) {
  const std::pair<const char*, const char*> kCases[] = {
      {"window: '0d'", "window: "},
      {"window: '99999999999999999999d'", "window: "},
      {"window: '7d' from: '2027-01-01'", "either"},
      {"from: '01/02/2027'", "from: "},
      {"from: '2027-02-30'", "from: "},
      {"from: '2028-01-01'", "before now"},
      {"from: '2027-03-28 02:30' tz: 'Europe/Berlin'", "skipped"},
      {"from: '2026-10-25 02:30' tz: 'Europe/Berlin'", "repeated"},
      {"tz: '../../etc/passwd'", "tz: "},
      {"group: 'team'", "label:KEY"},
      {"group: 'label:'", "label:KEY"},
      {"group: 'model,Model'", "twice"},
      {"group: 'model,client,list,host'", "at most 3"},
      {"window: '2027-04'", "not begun"},
      {"window: '2026-13'", "window: "},
      {"labels: 'later'", "labels: "},
      {"resolution: '90s'", "resolution: "},
      {"window: '365d' resolution: 'minute'", "coarser"},
  };
  for (const auto& [query, cause] : kCases)
    EXPECT_THAT(testing::ErrorOf(Plan(query)), HasSubstr(cause));
  EXPECT_THAT(testing::ErrorOf(QueryFromParameters({{"host", "a"}})), HasSubstr("hosts"));
}

// Reading the roll-ups that a plan names gives what adding up the minutes would.
TEST(PlanTest, ReadsCoverEachMinuteOnceAndInItsBucket) {
  const int64_t now = absl::ToUnixSeconds(Now());
  const Retention retention{RowStart(now - 10 * 86400, Grain::kDay),
                            RowStart(now - 25 * 86400, Grain::kDay)};
  std::mt19937_64 random(1);
  std::vector<int64_t> minutes(1000);
  for (int64_t& minute : minutes)
    minute = RowStart(now - static_cast<int64_t>(random() % (40 * 86400)), Grain::kMinute);

  for (const char* zone : {"UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"}) {
    for (const char* window : {"5h", "today", "yesterday", "7d", "35d", "month", "last-month"}) {
      for (const char* resolution : {"hour", "6h", "day", "week", "total"}) {
        const std::string query =
            fmt::format("tz: '{}' window: '{}' resolution: '{}'", zone, window, resolution);
        SCOPED_TRACE(query);
        ASSERT_OK_AND_ASSIGN(const UsagePlan plan, Plan(query, retention));
        const auto bucket = [&](int64_t time) {
          return std::ranges::upper_bound(plan.edges, time);
        };
        for (const Read& read : plan.reads) {
          if (read.grain == Grain::kMinute) {
            ASSERT_GE(read.from, retention.minutes_since);
          }
          if (read.grain == Grain::kHour) {
            ASSERT_GE(read.from, retention.hours_since);
          }
        }
        for (const int64_t minute : minutes) {
          int found = 0;
          for (const Read& read : plan.reads) {
            const int64_t row = RowStart(minute, read.grain);
            if (row < read.from || row >= read.to) continue;
            ++found;
            ASSERT_TRUE(bucket(row) == bucket(minute));
          }
          ASSERT_EQ(found, minute >= plan.edges.front() && minute < plan.edges.back());
        }
      }
    }
  }
  EXPECT_THAT(Plan("window: 'month' tz: 'Asia/Kathmandu'", retention)->notes.at(0),
              HasSubstr("moved"));
}

TEST(AnswerTest, OldMonthsKeepTheirNamesAndMeetInEveryZone) {
  const int64_t march = absl::ToUnixSeconds(At("2027-03-01"));
  for (const Retention& retention : {Retention{march, 0}, Retention{march, march}}) {
    for (const char* zone :
         {"Asia/Kolkata", "Asia/Kathmandu", "America/St_Johns", "Pacific/Auckland"}) {
      SCOPED_TRACE(zone);
      const auto ask = [&](const char* query) {
        const UsagePlan plan = Plan(fmt::format("tz: '{}' {}", zone, query), retention).value();
        return AnswerBuilder(plan).Finish().value();
      };
      const v1::UsageAnswer days = ask("window: '2026-12' resolution: 'day'");
      ASSERT_EQ(days.buckets_size(), 31);
      EXPECT_THAT(days.buckets(0).start(), StartsWith("2026-12-01T00:00"));
      EXPECT_THAT(days.buckets(30).start(), StartsWith("2026-12-31T00:00"));
      EXPECT_THAT(ask("from: '2026-11-01' resolution: 'month'").buckets(1).start(),
                  StartsWith("2026-12-01"));
      EXPECT_EQ(days.to(), ask("window: '2027-01'").from());
    }
  }
}

TEST(AnswerTest, GroupsAndBucketsAddUpToTheTotals) {
  ASSERT_OK_AND_ASSIGN(const UsagePlan plan,
                       Plan("window: '3d' group: 'Label:Team, Model' resolution: 'day'"));
  AnswerBuilder builder(plan);
  const int64_t now = absl::ToUnixSeconds(Now());
  const auto counts =
      testing::FromText<v1::Counts>("cost_micros: 10 avoided_micros: 3 rewarm_micros: 1");
  builder.Add(now, builder.GroupFor({"", "m"}), counts);
  builder.Add(now, builder.GroupFor({"web", "m"}), counts);
  builder.Add(now - 86400, builder.GroupFor({"web", "m"}), counts);
  ASSERT_OK_AND_ASSIGN(const v1::UsageAnswer answer, std::move(builder).Finish());
  EXPECT_EQ(answer.totals().cost_micros(), 30);
  EXPECT_EQ(answer.totals().net_micros(), 6);
  ASSERT_EQ(answer.groups_size(), 2);
  EXPECT_EQ(answer.group(), "label:Team,model");
  EXPECT_EQ(answer.groups(0).group(), "web / m");
  EXPECT_EQ(answer.groups(0).cost_micros(), 20);
  EXPECT_EQ(answer.groups(1).group_values(0), kNoGroup);
  ASSERT_EQ(answer.periods_size(), 4);
  EXPECT_EQ(answer.periods(3).cost_micros(), 20);
  ASSERT_EQ(answer.buckets_size(), 3);
  EXPECT_EQ(answer.buckets(0).start(), "2027-03-29T00:00:00Z");
}

}  // namespace
}  // namespace secateur::ledger
