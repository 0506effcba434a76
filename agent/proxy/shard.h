#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "agent/proxy/client.h"

namespace secateur::agent::proxy {

// One loop's share of the clients. Its methods may be called on any thread.
class Shard {
 public:
  // `on_close` is called on the loop, after each connection.
  Shard(ProxyState& shared, Loop& loop, std::function<void()> on_close);

  void Adopt(http::Socket socket);
  int64_t connections() const { return connections_; }

  // Has every connection look at `draining` and `stopping` again.
  void WakeAll();
  // Once no connection is left: leaves the loop with nothing to wait for.
  void Close();

 private:
  Detached Serve(http::Socket socket);

  ProxyState& shared_;
  Loop& loop_;
  const std::function<void()> on_close_;
  std::atomic<int64_t> connections_ = 0;
  // The loop's alone.
  std::optional<Pool> pool_;
  std::set<Client*> clients_;
};

}  // namespace secateur::agent::proxy
