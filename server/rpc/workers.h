#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace secateur::server {

// Threads for work that blocks, which gRPC's own must not do. Destroying it finishes the queue.
class Workers {
 public:
  Workers(int threads, size_t max_queued);
  ~Workers();

  // False, with `job` dropped, if the queue is full.
  bool Post(std::function<void()> job);

 private:
  void Run();

  const size_t max_queued_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace secateur::server
