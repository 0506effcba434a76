#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include <absl/status/statusor.h>

#include "agent/exchange/exchange.h"
#include "agent/proxy/options.h"

namespace secateur::agent {

struct ProxyCounters {
  // Now.
  int64_t open_connections = 0;
  int64_t running_requests = 0;
  int64_t held_body_bytes = 0;
  // Since the start.
  int64_t requests = 0;
  // Answered by the proxy itself with a 4xx.
  int64_t refused_requests = 0;
  int64_t upstream_connections = 0;
  int64_t upstream_failures = 0;
};

// Relays HTTP/1.1 between clients and upstreams, on threads of its own. Thread-safe.
class Proxy {
 public:
  // `interceptor` must outlive the proxy.
  static absl::StatusOr<std::unique_ptr<Proxy>> Start(ProxyOptions options,
                                                      Interceptor& interceptor);

  // Cuts off whatever still runs. Every exchange has had its OnEnd by the time this returns.
  virtual ~Proxy() = default;

  // As bound: numeric, and never port 0.
  virtual const http::Address& address() const = 0;

  // For the requests that begin from now on.
  virtual void SetUpstreams(Upstreams upstreams) = 0;

  // Stops accepting, closes idle connections and waits up to `timeout` for running requests.
  // Returns whether all have ended. May be called again, to wait some more.
  virtual bool Drain(std::chrono::milliseconds timeout) = 0;

  virtual ProxyCounters counters() const = 0;
};

}  // namespace secateur::agent
