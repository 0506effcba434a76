#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "common/http/socket.h"
#include "common/system/stop_signal.h"
#include "common/system/worker.h"

namespace secateur::server {

// Accepts the gRPC port's connections, and bounds what strangers can cost.
//
// gRPC takes any number of connections and handshakes, and buffers a whole message before it holds
// it against any limit. So this accepts for it, and keeps hold of each connection until its caller
// has shown a token or a certificate. Until then the connection counts against kMaxUnproven, and
// it is cut once it has sent kMaxUnprovenBytes. Thread-safe.
class Acceptor {
 public:
  // Further callers wait in the system's queue, while the oldest is cut once it has had kGrace.
  static constexpr size_t kMaxUnproven = 512;
  static constexpr absl::Duration kGrace = absl::Seconds(5);
  // Room for a handshake, an enrolment, and what HTTP/2 lets a caller send unasked.
  static constexpr uint64_t kMaxUnprovenBytes = 256 << 10;

  // Is given a descriptor to own.
  using Serve = std::function<void(int descriptor)>;

  static absl::StatusOr<std::unique_ptr<Acceptor>> Listen(const http::Address& address);
  ~Acceptor();

  int descriptor() const { return listening_.descriptor(); }
  uint16_t port() const { return listening_.LocalAddress().port; }

  void Start(Serve serve);
  // Accepts no more.
  void Stop();

  // Lifts the limits from a connection, as ServerContext::peer names it.
  void Trust(std::string_view peer);

 private:
  struct Unproven {
    http::Socket socket;
    absl::Time since;
    bool trusted = false;
  };

  Acceptor() = default;
  absl::Duration Step(const Serve& serve);
  // Whether another connection may be accepted, if need be in place of the oldest.
  bool MakeRoom();

  http::Socket listening_;
  StopSignal stop_;
  std::mutex mutex_;
  // By the caller's address. Only the worker adds or erases.
  std::map<std::string, Unproven> unproven_;
  Worker worker_;
};

}  // namespace secateur::server
