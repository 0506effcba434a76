#include "agent/proxy/tunnel.h"

#include <string>
#include <vector>

namespace secateur::agent::proxy {
namespace {

using http::Flow;

constexpr size_t kBufferBytes = 128 << 10;
// Then the loop's other connections get a turn.
constexpr int kStepsPerTurn = 8;

// A loop's tunnels share one buffer. Each keeps only what its receiver would not take.
std::span<char> SharedBuffer() {
  thread_local std::vector<char> buffer(kBufferBytes);
  return buffer;
}

class Direction {
 public:
  Direction(Peer& from, Peer& to)
      : from_(from), to_(to), unsent_(from.unread()), writing_(!unsent_.empty()) {
    from.DropUnread();
  }

  // kDone once the sender has ended its output, and the receiver has been told.
  Flow Step() {
    if (ended_) return Flow::kDone;
    std::string_view piece = unsent_;
    if (!writing_) {
      const std::span<char> buffer = SharedBuffer();
      size_t size = 0;
      const Flow flow = from_.Read(buffer, size);
      ended_ = flow == Flow::kFailed && from_.closed();
      if (ended_) to_.EndOutput();
      if (flow != Flow::kDone) return ended_ ? Flow::kDone : flow;
      piece = {buffer.data(), size};
    }
    std::span pieces(&piece, 1);
    const Flow flow = to_.Write(pieces);
    writing_ = flow != Flow::kDone;
    std::string(pieces.empty() ? std::string_view() : piece).swap(unsent_);
    return writing_ ? flow : Flow::kMore;
  }

 private:
  Peer& from_;
  Peer& to_;
  std::string unsent_;
  bool writing_;
  bool ended_ = false;
};

}  // namespace

Task<absl::Status> Tunnel(Client& client, Peer& upstream) {
  Direction up(client.peer, upstream);
  Direction down(upstream, client.peer);
  client.reading_ahead = false;
  const ProxyLimits& limits = client.limits();
  Instant last_moved = std::chrono::steady_clock::now();
  for (int steps = 1;; ++steps) {
    const Flow sent = up.Step();
    const Flow received = down.Step();
    const auto either = [&](Flow flow) { return sent == flow || received == flow; };
    if (either(Flow::kFailed) || (sent == Flow::kDone && received == Flow::kDone)) {
      co_return absl::OkStatus();
    }
    if (either(Flow::kMore)) {
      last_moved = std::chrono::steady_clock::now();
      if (steps % kStepsPerTurn == 0) co_await client.loop.GiveWay();
      if (client.shared.stopping) co_return absl::CancelledError();
      continue;
    }
    const auto patience = client.shared.draining ? limits.draining_tunnel_silence
                          : either(Flow::kDone)  ? limits.client_silence
                                                 : limits.upstream_silence;
    client.peer.Arm();
    upstream.Arm();
    steps = 0;
    CO_RETURN_IF_ERROR(co_await client.Sleep(last_moved + patience));
  }
}

}  // namespace secateur::agent::proxy
