#include "common/base/trusted_time.h"

#include <gtest/gtest.h>

namespace secateur {
namespace {

constexpr absl::Duration kYear = absl::Hours(365 * 24);

class TrustedTimeTest : public ::testing::Test {
 protected:
  TrustedTimeTest() { Run(absl::Hours(1), absl::ZeroDuration()); }

  // A process that runs for that long on a clock that is `wrong`, and stores the state.
  void Run(absl::Duration span, absl::Duration wrong) {
    time_.Observe(now_ + wrong, absl::ZeroDuration());
    for (const absl::Time end = now_ + span; now_ < end;) {
      now_ += absl::Minutes(10);
      time_.Observe(now_ + wrong, absl::Minutes(10));
      time_ = TrustedTime::Parse(time_.ToString());
    }
  }

  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  TrustedTime time_;
};

TEST_F(TrustedTimeTest, AClockThatIsWrongForLessThanADayMovesNothing) {
  for (const absl::Duration wrong : {kYear, -kYear, absl::Hours(40 * 24), kYear}) {
    Run(absl::Hours(23), wrong);
    EXPECT_LE(time_.AtMost(now_ + wrong), now_);
    EXPECT_TRUE(time_.Prefers(now_, now_ + wrong));
    Run(absl::Minutes(10), absl::ZeroDuration());
    EXPECT_EQ(time_.AtMost(now_), now_);
  }
}

TEST_F(TrustedTimeTest, ALongStopIsBelievedAfterADayOfRunningAndAWrongReadingAtItsEndIsNot) {
  now_ += kYear;
  Run(absl::Hours(23), absl::ZeroDuration());
  EXPECT_EQ(time_.AtMost(now_), now_ - kYear);
  Run(absl::Hours(2), kYear);
  EXPECT_LE(time_.AtMost(now_ + kYear), now_);
  EXPECT_GE(time_.AtMost(now_ + kYear), now_ - TrustedTime::kSlack);
}

TEST_F(TrustedTimeTest, ALaptopThatRunsAThirdOfEachDayStaysWithinAWeek) {
  for (int day = 0; day < 60; ++day) {
    now_ += absl::Hours(16);
    Run(absl::Hours(8), absl::ZeroDuration());
    EXPECT_GT(time_.AtMost(now_), now_ - absl::Hours(7 * 24));
  }
}

TEST_F(TrustedTimeTest, ReplicasCountTheirSharedTimeOnce) {
  for (int round = 0; round < 6 * 23; ++round) {
    now_ += absl::Minutes(10);
    for (int replica = 0; replica < 3; ++replica) time_.Observe(now_ + kYear, absl::Minutes(10));
  }
  EXPECT_LE(time_.AtMost(now_ + kYear), now_);
}

TEST_F(TrustedTimeTest, AnotherMachinesWrongClockIsNotPreferred) {
  for (const absl::Duration wrong : {kYear, -kYear, absl::Hours(2), absl::Minutes(-5)}) {
    EXPECT_FALSE(time_.Prefers(now_ + wrong, now_));
  }
}

}  // namespace
}  // namespace secateur
