#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include <absl/time/time.h>

namespace secateur {

// The one way to do work in the background: a thread that runs a step, and sleeps until the step
// said that it is due again or somebody has news for it. So a part with nothing to do costs no
// wake-up. A Wake is never lost: a step starts after it, unless the worker is stopped first.
// Declare it after the members that its step uses. Thread-safe.
class Worker {
 public:
  // Returns how long it may sleep, which may be for ever.
  using Step = std::function<absl::Duration()>;

  // A worker that takes no step before Start. For a step that calls its own worker.
  Worker() = default;
  explicit Worker(Step step, absl::Duration first_sleep = absl::ZeroDuration()) {
    Start(std::move(step), first_sleep);
  }
  ~Worker() { Stop(); }

  void Start(Step step, absl::Duration first_sleep = absl::ZeroDuration());

  // Has a step start within that time. A delay lets one step deal with many calls.
  void Wake(absl::Duration within = absl::ZeroDuration());

  // Waits for a running step, and starts no other. Only its owner calls this.
  void Stop();
  // For a long step, which should then return soon.
  bool stopping() const { return stopping_; }

 private:
  using Steady = std::chrono::steady_clock;

  void Run(const Step& step);

  std::mutex mutex_;
  std::condition_variable changed_;
  Steady::time_point due_ = Steady::time_point::max();
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

// A step that calls `tick`, and then sleeps for `interval`.
Worker::Step Every(absl::Duration interval, std::function<void()> tick);

// A reading of the clock that is never set, for measuring how long something took.
absl::Time SteadyNow();

}  // namespace secateur
