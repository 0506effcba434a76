#include "server/fleet/hub_thread.h"

namespace secateur::server {
namespace {

// The least time between steps. Messages that arrive meanwhile share one commit and its fsync.
constexpr std::chrono::milliseconds kGather(10);

}  // namespace

HubThread::HubThread(sql::Database& database, LoadStaged staged, Clock clock)
    : hub_(database, std::move(staged)), clock_(std::move(clock)), thread_([this] { Run(); }) {}

int64_t HubThread::Open(const std::shared_ptr<Peer>& peer, pki::HostCertificate certificate) {
  const int64_t stream = ++last_stream_;
  if (!Post([=, this, certificate = std::move(certificate)] {
        hub_.Open(stream, peer, certificate, clock_());
      })) {
    peer->Close(absl::UnavailableError("it is stopping"));
  }
  return stream;
}

void HubThread::Receive(int64_t stream, v1::ConnectRequest request) {
  Post([=, this, request = std::move(request)]() mutable {
    hub_.Receive(stream, std::move(request));
  });
}

void HubThread::Closed(int64_t stream) {
  Post([=, this] { hub_.Closed(stream); });
}

void HubThread::Nudge() {
  const std::lock_guard lock(mutex_);
  nudged_ = true;
  wake_.notify_one();
}

void HubThread::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    wake_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

bool HubThread::Post(std::function<void()> event) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  events_.push_back(std::move(event));
  if (events_.size() == 1) wake_.notify_one();
  return true;
}

void HubThread::Run() {
  std::unique_lock lock(mutex_);
  for (bool last = false; !last;) {
    last = stopping_;
    nudged_ = false;
    std::vector<std::function<void()>> events = std::exchange(events_, {});
    lock.unlock();
    const auto start = std::chrono::steady_clock::now();
    for (const auto& event : events) event();
    events.clear();
    const bool more = hub_.Step(clock_());
    lock.lock();
    if (more || last) continue;
    wake_.wait_until(lock, start + kGather, [this] { return nudged_ || stopping_; });
    wake_.wait_for(lock, std::chrono::seconds(1),
                   [this] { return nudged_ || stopping_ || !events_.empty(); });
  }
  lock.unlock();
  hub_.Shutdown(clock_());
}

}  // namespace secateur::server
