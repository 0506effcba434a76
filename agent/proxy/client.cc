#include "agent/proxy/client.h"

#include <utility>

namespace secateur::agent::proxy {

using http::Flow;

Client::Client(ProxyState& proxy, Loop& own_loop, Pool& own_pool, http::Socket socket)
    : Waiter(proxy, own_loop),
      pool(own_pool),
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

bool Client::MayKeepAlive() const {
  return peer.error().ok() && peer.done() && peer.head().http11 && peer.head().keep_alive &&
         !shared.draining;
}

bool Client::HasLeft() {
  if (!reading_ahead) return false;
  Flow flow = peer.Fill();
  while (flow == Flow::kDone) flow = peer.Fill();
  peer.Arm();
  return flow == Flow::kFailed;
}

}  // namespace secateur::agent::proxy
