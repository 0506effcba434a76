#pragma once

#include <chrono>
#include <optional>

#include "agent/proxy/egress.h"
#include "agent/proxy/upstreams.h"
#include "common/http/message/address.h"
#include "common/http/tls.h"

namespace secateur::agent {

// docs/proxy.md explains each limit.
struct ProxyLimits {
  size_t edit_bytes = 128 << 20;
  // ProxyState by all request bodies that are held in memory.
  size_t body_budget_bytes = 512 << 20;
  size_t decoded_response_bytes = 256 << 20;

  std::chrono::milliseconds connect = std::chrono::seconds(30);
  std::chrono::milliseconds budget_wait = std::chrono::seconds(30);
  // While a client sends a request, or does not take its answer.
  std::chrono::milliseconds client_silence = std::chrono::minutes(5);
  std::chrono::milliseconds client_idle = std::chrono::minutes(15);
  std::chrono::milliseconds upstream_silence = std::chrono::hours(1);
  std::chrono::milliseconds upstream_idle = std::chrono::seconds(50);
};

struct ProxyOptions {
  http::Address listen{.host = "127.0.0.1", .port = 7420};
  // A socket that is listening already, to take over in place of `listen`.
  std::optional<int> inherited_socket;
  // Off loopback, one of these two is needed.
  std::optional<http::TlsIdentity> tls;
  bool plaintext = false;

  Upstreams upstreams = BuiltInUpstreams();
  Egress egress;
  // Event loops; 0 means one for each core.
  int threads = 0;
  ProxyLimits limits;
};

}  // namespace secateur::agent
