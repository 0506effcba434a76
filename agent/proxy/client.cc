#include "agent/proxy/client.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;

// After so many bytes without a pause, the loop's other connections get a turn.
constexpr uint64_t kBytesPerTurn = 1 << 20;

uint64_t Traffic(const Peer& peer) { return peer.sent() + peer.received(); }

}  // namespace

Client::Client(ProxyState& proxy, Loop& own_loop, Pool& own_pool, http::Socket socket)
    : shared(proxy),
      loop(own_loop),
      pool(own_pool),
      waker(own_loop),
      peer(own_loop, waker, std::move(socket), http::Incoming::kRequest) {}

Task<absl::Status> Client::Drive(Timeout timeout, Step step) {
  const bool was_reading_ahead = std::exchange(reading_ahead, false);
  absl::Status status = co_await Drive(peer, timeout, step);
  reading_ahead = was_reading_ahead;
  if (status.ok() || absl::IsInvalidArgument(status) || absl::IsOutOfRange(status)) {
    co_return status;
  }
  co_return absl::CancelledError();
}

Task<absl::Status> Client::Send(std::span<std::string_view> pieces) {
  const auto write = [&] { return peer.Write(pieces); };
  co_return co_await Drive(Timeout::Silence(limits().client_silence), write);
}

Task<absl::Status> Client::Drive(Peer& upstream, Timeout timeout, Step step) {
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

Task<absl::Status> Client::Sleep(Instant deadline) {
  if (shared.stopping || (reading_ahead && HasLeft())) co_return absl::CancelledError();
  if (std::chrono::steady_clock::now() >= deadline) {
    co_return absl::DeadlineExceededError("timed out");
  }
  bytes_this_turn_ = 0;
  co_await waker.SleepUntil(deadline);
  co_return absl::OkStatus();
}

bool Client::HasLeft() {
  Flow flow = peer.Fill();
  while (flow == Flow::kDone) flow = peer.Fill();
  peer.Arm();
  return flow == Flow::kFailed;
}

}  // namespace secateur::agent::proxy
