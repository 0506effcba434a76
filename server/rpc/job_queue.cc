#include "server/rpc/job_queue.h"

namespace secateur::server {

JobQueue::JobQueue(int threads, size_t max_queued) : max_queued_(max_queued) {
  for (int i = 0; i < threads; ++i) {
    workers_.emplace_back(
        [this] { return RunOne() ? absl::ZeroDuration() : absl::InfiniteDuration(); });
  }
}

JobQueue::~JobQueue() {
  for (Worker& worker : workers_) worker.Stop();
  while (RunOne()) {
  }
}

bool JobQueue::Post(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= max_queued_) return false;
  queue_.push_back(std::move(job));
  for (Worker& worker : workers_) worker.Wake();
  return true;
}

bool JobQueue::RunOne() {
  std::unique_lock lock(mutex_);
  if (queue_.empty()) return false;
  const std::function<void()> job = std::move(queue_.front());
  queue_.pop_front();
  lock.unlock();
  job();
  return true;
}

}  // namespace secateur::server
