#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "common/base/clock.h"
#include "common/system/worker.h"
#include "server/fleet/hub.h"

namespace secateur::server {

// Runs a Hub on a thread of its own. Thread-safe, and only Stop blocks.
class HubThread {
 public:
  HubThread(sql::Database& database, Clock clock);
  ~HubThread() { Stop(); }

  // As in Hub. Open returns the stream's number.
  int64_t Open(const std::shared_ptr<Peer>& peer, pki::HostCertificate certificate);
  void Receive(int64_t stream, v1::ConnectRequest request);
  void Closed(int64_t stream);

  // The database has a change in it. Without this the hub finds it within a second.
  void Nudge();

  // Ends every stream, and each that opens later.
  void Stop();

  const HubCounters& counters() const { return hub_.counters(); }

 private:
  // False once stopped.
  bool Post(std::function<void()> event);
  void TakeEvents();
  absl::Duration Step();

  Hub hub_;
  const Clock clock_;
  std::atomic<int64_t> last_stream_ = 0;
  std::mutex mutex_;
  std::vector<std::function<void()>> events_;
  absl::Time last_step_ = absl::InfinitePast();
  bool stopped_ = false;
  Worker worker_;
};

}  // namespace secateur::server
