#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "agent/exchange/exchange.h"
#include "agent/pipeline/record.h"
#include "common/base/clock.h"

namespace secateur::agent {

// A Responses request with `background: true` is answered at once with no usage. The usage comes
// when the client fetches the finished response, which it may do any number of times. So the
// request's record waits here, and the first fetch that has usage completes and books it. One that
// is never fetched, or fetched through another agent, is booked as unmetered. Thread-safe.
class BackgroundResponses {
 public:
  static constexpr size_t kMaxWaiting = 1000;
  static constexpr absl::Duration kLongestWait = absl::Hours(6);

  // Both are borrowed. `metered_bytes` is as for AnswerRecorder.
  BackgroundResponses(RecordSink& sink, const Clock& clock, std::atomic<size_t>& metered_bytes)
      : sink_(sink), clock_(clock), metered_bytes_(metered_bytes) {}
  ~BackgroundResponses();

  void Hold(std::string id, RequestRecord record);

  // Null unless the request fetches or cancels a response that waits here. Call it for every
  // request, since it also books those that have waited too long.
  std::unique_ptr<Exchange> Watch(const RequestHead& head);

 private:
  class Fetch;

  // Books the oldest while there are too many, or they are from before `cutoff`.
  void GiveUp(absl::Time cutoff);

  RecordSink& sink_;
  const Clock& clock_;
  std::atomic<size_t>& metered_bytes_;
  // Spares all other traffic the lock.
  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  // By id, oldest first.
  std::list<std::pair<std::string, RequestRecord>> waiting_;
};

}  // namespace secateur::agent
