#include "server/fleet/hub_thread.h"

namespace secateur::server {
namespace {

// The least time between steps. Messages that arrive meanwhile share one commit and its fsync.
constexpr absl::Duration kGather = absl::Milliseconds(10);
constexpr absl::Duration kLongestSleep = absl::Seconds(1);

}  // namespace

HubThread::HubThread(sql::Database& database, Clock clock)
    : hub_(database), clock_(std::move(clock)), worker_([this] { return Step(); }) {}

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

void HubThread::Nudge() { worker_.Wake(); }

void HubThread::Stop() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stopped_, true)) return;
  }
  worker_.Stop();
  Step();
  hub_.Shutdown(clock_());
}

bool HubThread::Post(std::function<void()> event) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return false;
  events_.push_back(std::move(event));
  if (events_.size() == 1) worker_.Wake(last_step_ + kGather - SteadyNow());
  return true;
}

void HubThread::TakeEvents() {
  std::unique_lock lock(mutex_);
  last_step_ = SteadyNow();
  const std::vector<std::function<void()>> events = std::exchange(events_, {});
  lock.unlock();
  for (const auto& event : events) event();
}

absl::Duration HubThread::Step() {
  TakeEvents();
  return hub_.Step(clock_()) ? absl::ZeroDuration() : kLongestSleep;
}

}  // namespace secateur::server
