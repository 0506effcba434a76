#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "agent/proxy/peer.h"
#include "agent/proxy/task.h"
#include "common/http/message/url.h"

namespace secateur::agent::proxy {

// The time by two clocks, of which only the wall clock goes on while a laptop sleeps.
struct Moment {
  static Moment Now() {
    return {std::chrono::system_clock::now(), std::chrono::steady_clock::now()};
  }

  std::chrono::system_clock::time_point wall;
  Instant awake;
};

// Whether a connection that has been idle `since` should be given up. TCP keep-alive holds its path
// open and finds a dead peer, but not across a sleep, after which the network may be another.
bool IsStale(const Moment& since, const Moment& now, std::chrono::milliseconds lifetime);

// One loop's idle upstream connections.
class Pool {
 public:
  Pool(Loop& loop, std::chrono::milliseconds lifetime);

  // The one that was used last, or null.
  std::unique_ptr<Peer> Take(const http::Url& upstream, const http::Url* via);
  // `peer` has read a whole answer.
  void Put(const http::Url& upstream, const http::Url* via, std::unique_ptr<Peer> peer);

  // Drops connections as they expire or are closed, until Close.
  Detached Tend();
  void Close();

 private:
  struct Idle {
    bool tls;
    http::Address address;
    // The company's proxy, which may change. Empty for a direct connection.
    http::Address via;
    Moment since;
    std::unique_ptr<Peer> peer;
  };

  bool Usable(Idle& idle) const;

  const std::chrono::milliseconds lifetime_;
  Waker waker_;
  std::vector<Idle> idle_;
  bool closed_ = false;
};

}  // namespace secateur::agent::proxy
