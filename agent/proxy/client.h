#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "agent/proxy/peer.h"
#include "agent/proxy/pool.h"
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

// A client's connection, and all waiting that is done on its behalf. Throughout the proxy,
// CANCELLED means that there is nobody left to answer: the client has gone, or the proxy stops.
class Client {
 public:
  using Step = absl::FunctionRef<http::Flow()>;

  Client(ProxyState& proxy, Loop& own_loop, Pool& own_pool, http::Socket socket);

  // Repeats a step on the client's connection until it is done. Fails with the parser's error for
  // malformed input, and otherwise with CANCELLED.
  Task<absl::Status> Drive(Timeout timeout, Step step);
  Task<absl::Status> Send(std::span<std::string_view> pieces);

  // Repeats a step on an upstream's connection until it is done. Fails with that connection's
  // error, DEADLINE_EXCEEDED or CANCELLED. May read ahead from the client, to see whether it has
  // left, unless `reading_ahead` is false.
  Task<absl::Status> Drive(Peer& upstream, Timeout timeout, Step step);

  // Sleeps until woken, at most until `deadline`; reads ahead and fails as the above does.
  Task<absl::Status> Sleep(Instant deadline);

  const ProxyLimits& limits() const { return shared.options.limits; }

  ProxyState& shared;
  Loop& loop;
  Pool& pool;
  Waker waker;
  Peer peer;
  // False while views into the client's buffer are in use.
  bool reading_ahead = true;

 private:
  bool HasLeft();

  uint64_t bytes_this_turn_ = 0;
};

}  // namespace secateur::agent::proxy
