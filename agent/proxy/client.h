#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/proxy/pool.h"
#include "agent/proxy/waiter.h"

namespace secateur::agent::proxy {

// What becomes of a client's connection after a request.
enum class Afterwards {
  kKeep,
  kClose,
  kAbort,
  // The request is a CONNECT, and has not been answered yet.
  kConnect,
};

// A client's connection. While it waits for an upstream it reads ahead from the client, to see
// whether that has left.
class Client final : public Waiter {
 public:
  Client(ProxyState& proxy, Loop& own_loop, Pool& own_pool, http::Socket socket);

  using Waiter::Drive;
  // Repeats a step on the client's connection until it is done. Fails with the parser's error for
  // malformed input, and otherwise with CANCELLED.
  Task<absl::Status> Drive(Timeout timeout, Step step);
  Task<absl::Status> Send(std::span<std::string_view> pieces);

  // Whether another request may follow the one whose head has been read.
  bool MayKeepAlive() const;

  Pool& pool;
  Peer peer;
  // False while views into the client's buffer are in use.
  bool reading_ahead = true;
  // After a CONNECT to an upstream's host: where all further requests go.
  std::optional<http::Url> origin;
  // The user name in its proxy URL.
  std::string proxy_user;

 private:
  bool HasLeft() override;
};

}  // namespace secateur::agent::proxy
