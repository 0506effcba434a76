#include "agent/proxy/pool.h"

#include <algorithm>

namespace secateur::agent::proxy {
namespace {

constexpr size_t kMaxIdle = 128;
constexpr std::chrono::seconds kShortestSleep{5};

http::Address AddressOf(const http::Url* via) {
  return via != nullptr ? via->address : http::Address();
}

}  // namespace

bool IsStale(const Moment& since, const Moment& now, std::chrono::milliseconds lifetime) {
  const auto awake = now.awake - since.awake;
  return awake >= lifetime || std::chrono::abs(now.wall - since.wall - awake) >= kShortestSleep;
}

Pool::Pool(Loop& loop, std::chrono::milliseconds lifetime) : lifetime_(lifetime), waker_(loop) {}

std::unique_ptr<Peer> Pool::Take(const http::Url& upstream, const http::Url* via) {
  for (auto idle = idle_.end(); idle != idle_.begin();) {
    --idle;
    if (idle->tls != upstream.tls || idle->address != upstream.address ||
        idle->via != AddressOf(via)) {
      continue;
    }
    std::unique_ptr<Peer> peer = Usable(*idle) ? std::move(idle->peer) : nullptr;
    idle = idle_.erase(idle);
    if (peer) return peer;
  }
  return nullptr;
}

void Pool::Put(const http::Url& upstream, const http::Url* via, std::unique_ptr<Peer> peer) {
  peer->ReportTo(waker_);
  Idle idle{upstream.tls, upstream.address, AddressOf(via), Moment::Now(), std::move(peer)};
  if (!Usable(idle)) return;
  if (idle_.size() == kMaxIdle) idle_.erase(idle_.begin());
  idle_.push_back(std::move(idle));
}

// Anything that an idle connection has to say means that it is closing.
bool Pool::Usable(Idle& idle) const {
  if (IsStale(idle.since, Moment::Now(), lifetime_) || idle.peer->Fill() != http::Flow::kBlocked ||
      !idle.peer->unread().empty()) {
    return false;
  }
  idle.peer->Arm();
  return true;
}

Detached Pool::Tend() {
  while (!closed_) {
    std::erase_if(idle_, [this](Idle& idle) { return !Usable(idle); });
    co_await waker_.SleepUntil(After(lifetime_));
  }
  idle_.clear();
}

void Pool::Close() {
  closed_ = true;
  waker_.Wake();
}

}  // namespace secateur::agent::proxy
