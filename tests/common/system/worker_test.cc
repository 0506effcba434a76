#include "common/system/worker.h"

#include <future>

#include <absl/time/clock.h>
#include <gtest/gtest.h>

namespace secateur {
namespace {

TEST(WorkerTest, SleepsUntilItIsWoken) {
  std::atomic<int> steps = 0;
  std::promise<void> stepped;
  Worker worker(
      [&] {
        if (++steps == 1) stepped.set_value();
        return absl::InfiniteDuration();
      },
      absl::InfiniteDuration());
  worker.Wake(absl::Hours(1));
  absl::SleepFor(absl::Milliseconds(20));
  EXPECT_EQ(steps, 0);
  worker.Wake();
  stepped.get_future().wait();
  worker.Stop();
  worker.Wake();
  EXPECT_EQ(steps, 1);
}

TEST(WorkerTest, AWakeDuringAStepBringsAnother) {
  int steps = 0;
  std::promise<void> again;
  Worker worker;
  worker.Start([&] {
    ++steps == 1 ? worker.Wake() : again.set_value();
    return absl::InfiniteDuration();
  });
  again.get_future().wait();
  worker.Stop();
  EXPECT_EQ(steps, 2);
}

TEST(WorkerTest, StoppingWaitsForALongStepWhichCanTell) {
  bool ended = false;
  std::promise<void> began;
  Worker worker;
  worker.Start([&] {
    began.set_value();
    while (!worker.stopping()) absl::SleepFor(absl::Milliseconds(1));
    ended = true;
    return absl::ZeroDuration();
  });
  began.get_future().wait();
  worker.Stop();
  EXPECT_TRUE(ended);
}

}  // namespace
}  // namespace secateur
