#include "common/system/worker.h"

#include <algorithm>

namespace secateur {
namespace {

// Far enough to be for ever, and near enough for any library's arithmetic.
constexpr absl::Duration kLongestSleep = absl::Hours(24 * 365);

}  // namespace

void Worker::Start(Step step, absl::Duration first_sleep) {
  Wake(first_sleep);
  thread_ = std::thread([this, step = std::move(step)] { Run(step); });
}

void Worker::Wake(absl::Duration within) {
  const Steady::time_point due = Steady::now() + absl::ToChronoNanoseconds(std::clamp(
                                                     within, absl::ZeroDuration(), kLongestSleep));
  const std::lock_guard lock(mutex_);
  if (due >= due_) return;
  due_ = due;
  changed_.notify_one();
}

void Worker::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Worker::Run(const Step& step) {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      while (!stopping_ && Steady::now() < due_)
        changed_.wait_until(lock, Steady::time_point(due_));
      if (stopping_) return;
      due_ = Steady::time_point::max();
    }
    Wake(step());
  }
}

Worker::Step Every(absl::Duration interval, std::function<void()> tick) {
  return [interval, tick = std::move(tick)] {
    tick();
    return interval;
  };
}

absl::Time SteadyNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace secateur
