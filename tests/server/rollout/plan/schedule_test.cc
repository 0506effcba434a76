#include "server/rollout/plan/schedule.h"

#include "common/ledger/times.h"
#include "server/rollout/plan/change.h"
#include "server/rollout/plan/plan_yaml.h"
#include "tests/support/status.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;

absl::Time At(const char* text) { return *ledger::ParseInstant(text, absl::UTCTimeZone()); }

absl::StatusOr<v1::RolloutPlan> Plan(const std::string& text) {
  return ParsePlan(*yaml::Parse(text, "f"));
}

TEST(WindowTest, OpensByTheWallClock) {
  const struct {
    const char *window, *now, *opens;
  } kCases[] = {
      {"Mon-Thu 09:00-16:00", "2027-02-01T08:00Z", "2027-02-01T08:00Z"},
      {"Mon-Thu 09:00-16:00", "2027-02-01T15:00Z", "2027-02-02T08:00Z"},
      {"monday – THU 9:00 – 16:00", "2027-03-25T15:00Z", "2027-03-29T07:00Z"},
      {"Fri 22:00-06:00", "2027-02-06T04:59Z", "2027-02-06T04:59Z"},
      {"Fri 22:00-06:00", "2027-02-06T05:00Z", "2027-02-12T21:00Z"},
      {"Sat-Mon,Wed", "2027-02-02T12:00Z", "2027-02-02T23:00Z"},
      {"20:00-24:00", "2027-02-02T23:00Z", "2027-02-03T19:00Z"},
      // The clocks skip from 02:00 to 03:00, and later go back from 03:00 to 02:00.
      {"Sun 02:30-04:00", "2027-03-27T12:00Z", "2027-03-28T01:00Z"},
      {"Sun 02:00-02:45", "2027-03-27T12:00Z", "2027-04-04T00:00Z"},
      {"Sun 02:15-02:30", "2027-10-31T00:40Z", "2027-10-31T01:15Z"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.window);
    ASSERT_OK_AND_ASSIGN(const Window window,
                         Window::Parse(c.window, *ledger::ParseZone("Europe/Berlin")));
    EXPECT_EQ(window.NextOpen(At(c.now)), At(c.opens));
  }
}

TEST(ScheduleTest, ReadsEachKindOfStep) {
  ASSERT_OK_AND_ASSIGN(
      const v1::RolloutPlan plan,
      Plan("steps: Observe:24h, ring in (a,b):30m,zone=eu:west,0.5%:4h,approve,100%\n"
           "gates: {min_conversations: 0, max_error_increase: 2.5}"));
  ASSERT_OK_AND_ASSIGN(const Schedule schedule, ParseSchedule(plan));
  ASSERT_EQ(schedule.steps.size(), 6);
  EXPECT_EQ(schedule.steps[0].kind, Step::Kind::kObserve);
  EXPECT_EQ(schedule.steps[1].bake, absl::Minutes(30));
  EXPECT_TRUE(schedule.steps[2].selector.Matches({{"zone", "eu:west"}}));
  EXPECT_EQ(schedule.steps[3].percent, 0.5);
  EXPECT_EQ(schedule.steps[4].kind, Step::Kind::kApprove);
  EXPECT_EQ(schedule.limits.min_conversations, 0);
  EXPECT_DOUBLE_EQ(schedule.limits.max_error_increase, 0.025);
}

TEST(ScheduleTest, RefusesWithTheCause) {
  const std::pair<const char*, const char*> kCases[] = {
      {"tz: UTC\nsteps: [observ, 100%]", "f:2: steps: step \"observ\": expected observe"},
      {"steps: [5%:4, 100%]", "not a length of time"},
      {"steps: [25%, 5%, 100%]", "5% comes after 25%"},
      {"steps: [5%, observe, 100%]", "observe must come before"},
      {"steps: [observe:1h]", "the last must be 100%"},
      {"steps: [nan%, 100%]", "above 0"},
      {"steps: [approve:1h, 100%]", "waits for a person"},
      {"window: Mon-Thu 9-16", "is not a window"},
      {"window: Mon 09:00-09:00", "closes as it opens"},
      {"tz: Berlin", "no time zone"},
      {"gates: {max_calls: -1}", "cannot be negative"},
      {"tz: Europe/Berlin\nat: 2027-03-28 02:30", "f:2: at: 2027-03-28 02:30 is skipped"},
      {"tz: Europe/Berlin\nat: 2027-10-31 02:30", "is repeated"},
  };
  for (const auto& [text, error] : kCases) EXPECT_THAT(ErrorOf(Plan(text)), HasSubstr(error));
}

TEST(ScheduleTest, StartsNoEarlierThanNow) {
  const absl::Time now = At("2027-02-01T08:00Z");
  EXPECT_EQ(StartTime(*Plan("at: +2h"), now).value(), now + absl::Hours(2));
  EXPECT_EQ(StartTime(*Plan("{at: 2027-02-01 09:00, tz: Europe/Berlin}"), now).value(), now);
  EXPECT_THAT(ErrorOf(StartTime(*Plan("at: 2027-02-01T08:59:00+01:00"), now)),
              HasSubstr("is in the past"));
}

v1::ToolList List(const std::vector<std::string>& remove,
                  const std::vector<std::string>& keep = {}) {
  v1::ToolList list;
  list.set_name("l");
  list.mutable_remove()->Assign(remove.begin(), remove.end());
  list.mutable_keep()->Assign(keep.begin(), keep.end());
  return list;
}

TEST(ChangeTest, TellsARepeatFromAMendedChange) {
  const auto repeats = [](const v1::ToolList& before, const v1::ToolList& after) {
    return Repeats({List({"A"}), List({"A", "B", "C"})}, {before, after});
  };
  EXPECT_TRUE(repeats(List({"A"}), List({"C", "B", "A", "D"})));
  EXPECT_FALSE(repeats(List({"A"}), List({"A", "B"})));
  EXPECT_FALSE(repeats(List({"A"}), List({"A", "B", "C"}, {"C"})));
  EXPECT_FALSE(repeats(List({"A", "B", "C"}), List({"A", "B", "C", "D"})));
  EXPECT_THAT(OnlyAddsToKeep(List({"A"}, {"K"}), List({"A"}, {"L", "K"})), ElementsAre("L"));
  EXPECT_THAT(OnlyAddsToKeep(List({"A"}, {"K"}), List({"A"}, {"L"})), ElementsAre());
}

}  // namespace
}  // namespace secateur::rollout
