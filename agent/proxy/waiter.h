#pragma once

#include <chrono>
#include <cstdint>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "agent/proxy/peer.h"
#include "agent/proxy/proxy_state.h"
#include "agent/proxy/task.h"

namespace secateur::agent::proxy {

// How long to wait on a peer.
struct Timeout {
  static Timeout Total(std::chrono::milliseconds span) { return {span, UINT64_MAX}; }
  static Timeout Silence(std::chrono::milliseconds span) { return {span, 1}; }

  std::chrono::milliseconds span;
  // The span begins anew whenever this many bytes have moved.
  uint64_t renewing_bytes;
};

// All waiting that is done on behalf of one client, or of a request of the agent's own. Throughout
// the proxy, CANCELLED means that nobody is left to answer: the client has gone, or the proxy
// stops.
class Waiter {
 public:
  using Step = absl::FunctionRef<http::Flow()>;

  // No wait outlasts `last_moment`.
  Waiter(ProxyState& proxy, Loop& own_loop, Instant last_moment = Instant::max())
      : shared(proxy), loop(own_loop), waker(own_loop), last_moment_(last_moment) {}
  virtual ~Waiter() = default;

  // Repeats a step on a connection until it is done. Fails with that connection's error,
  // DEADLINE_EXCEEDED or CANCELLED.
  Task<absl::Status> Drive(Peer& upstream, Timeout timeout, Step step);

  // Sleeps until woken, at most until `deadline`, and fails as the above does.
  Task<absl::Status> Sleep(Instant deadline);

  const ProxyLimits& limits() const { return shared.options.limits; }

  ProxyState& shared;
  Loop& loop;
  Waker waker;

 private:
  // Asked before each sleep.
  virtual bool HasLeft() = 0;

  const Instant last_moment_;
  uint64_t bytes_this_turn_ = 0;
};

}  // namespace secateur::agent::proxy
