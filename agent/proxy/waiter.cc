#include "agent/proxy/waiter.h"

#include <algorithm>
#include <optional>

namespace secateur::agent::proxy {
namespace {

using http::Flow;

// After so many bytes without a pause, the loop's other connections get a turn.
constexpr uint64_t kBytesPerTurn = 1 << 20;

uint64_t Traffic(const Peer& peer) { return peer.sent() + peer.received(); }

}  // namespace

Task<absl::Status> Waiter::Drive(Peer& upstream, Timeout timeout, Step step) {
  std::optional<Instant> deadline;
  uint64_t renewed_at = Traffic(upstream);
  while (true) {
    if (bytes_this_turn_ >= kBytesPerTurn) {
      bytes_this_turn_ = 0;
      co_await loop.GiveWay();
      if (shared.stopping) co_return absl::CancelledError();
    }
    const uint64_t before = Traffic(upstream);
    const Flow flow = step();
    bytes_this_turn_ += Traffic(upstream) - before;
    if (flow == Flow::kDone) co_return absl::OkStatus();
    if (flow == Flow::kFailed) co_return upstream.error();
    if (flow == Flow::kMore) continue;
    if (!deadline || Traffic(upstream) - renewed_at >= timeout.renewing_bytes) {
      deadline = After(timeout.span);
      renewed_at = Traffic(upstream);
    }
    upstream.Arm();
    CO_RETURN_IF_ERROR(co_await Sleep(*deadline));
  }
}

Task<absl::Status> Waiter::Sleep(Instant deadline) {
  deadline = std::min(deadline, last_moment_);
  if (shared.stopping || HasLeft()) co_return absl::CancelledError();
  if (std::chrono::steady_clock::now() >= deadline) {
    co_return absl::DeadlineExceededError("timed out");
  }
  bytes_this_turn_ = 0;
  co_await waker.SleepUntil(deadline);
  co_return absl::OkStatus();
}

}  // namespace secateur::agent::proxy
