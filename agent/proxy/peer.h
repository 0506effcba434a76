#pragma once

#include "agent/proxy/loop.h"
#include "common/http/connection.h"

namespace secateur::agent::proxy {

// A connection on a loop, to a client or to an upstream.
class Peer : public http::Connection {
 public:
  Peer(Loop& loop, Waker& waker, http::Socket socket, http::Incoming first)
      : Connection(std::move(socket), first),
        waker_(&waker),
        watch_(loop, this->socket().descriptor(), [this](Watch::Readiness readiness) {
          if (readiness == Watch::kReadable) MarkReadable();
          was_writable_ |= readiness == Watch::kWritable;
          waker_->Wake();
        }) {}

  void ReportTo(Waker& waker) { waker_ = &waker; }

  // Has the waker woken once a step that was blocked may get further.
  void Arm() {
    if (write_blocked()) watch_.Arm(Watch::kWritable);
    if (!readable()) watch_.Arm(Watch::kReadable);
  }

  // The step that follows http::BeginConnect.
  http::Flow Connect() {
    if (!was_writable_) {
      watch_.Arm(Watch::kWritable);
      return http::Flow::kBlocked;
    }
    absl::Status result = http::ConnectResult(socket());
    return result.ok() ? http::Flow::kDone : Fail(std::move(result));
  }

 private:
  Waker* waker_;
  bool was_writable_ = false;
  Watch watch_;
};

}  // namespace secateur::agent::proxy
