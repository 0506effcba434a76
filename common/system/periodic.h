#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include <absl/time/time.h>

namespace secateur {

// Calls `tick` on a thread of its own, with `interval` before each call, until it is destroyed.
class Periodic {
 public:
  Periodic(absl::Duration interval, std::function<void()> tick);
  // Waits for a running call.
  ~Periodic();

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace secateur
