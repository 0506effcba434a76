#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "common/system/worker.h"

namespace secateur::server {

// Runs jobs that block, which gRPC's own threads must not do, in order of arrival and a few at a
// time. Destroying it finishes the queue.
class JobQueue {
 public:
  JobQueue(int threads, size_t max_queued);
  ~JobQueue();

  // False, with `job` dropped, if the queue is full.
  bool Post(std::function<void()> job);

 private:
  // False if there was none.
  bool RunOne();

  const size_t max_queued_;
  std::mutex mutex_;
  std::deque<std::function<void()>> queue_;
  std::list<Worker> workers_;
};

}  // namespace secateur::server
