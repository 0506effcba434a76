#include "agent/proxy/tunnel.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;

class Direction {
 public:
  Direction(Peer& from, Peer& to) : from_(from), to_(to) {}

  Flow Step() {
    if (!writing_) {
      if (from_.unread().empty()) {
        if (const Flow flow = from_.Fill(); flow != Flow::kDone) return flow;
      }
      piece_ = from_.unread();
      unsent_ = {&piece_, 1};
    }
    const Flow flow = to_.Write(unsent_);
    writing_ = flow != Flow::kDone;
    if (writing_) return flow;
    from_.DropUnread();
    return Flow::kMore;
  }

 private:
  Peer& from_;
  Peer& to_;
  std::string_view piece_;
  std::span<std::string_view> unsent_;
  bool writing_ = false;
};

}  // namespace

Task<absl::Status> Tunnel(Client& client, Peer& upstream) {
  Direction up(client.peer, upstream);
  Direction down(upstream, client.peer);
  const auto step = [&] {
    const Flow sent = up.Step();
    const Flow received = down.Step();
    if (sent == Flow::kFailed || received == Flow::kFailed) return Flow::kDone;
    if (sent == Flow::kMore || received == Flow::kMore) return Flow::kMore;
    client.peer.Arm();
    return Flow::kBlocked;
  };
  client.reading_ahead = false;
  co_return co_await client.Drive(upstream, Timeout::Silence(client.limits().upstream_silence),
                                  step);
}

}  // namespace secateur::agent::proxy
