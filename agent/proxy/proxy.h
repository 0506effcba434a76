#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "agent/exchange/courier.h"
#include "agent/exchange/exchange.h"
#include "agent/proxy/options.h"
#include "agent/proxy/refusals.h"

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

// See v1::WebProxy, which says the same to a reader of the local API.
struct WebProxyState {
  struct Host {
    http::Address address;
    std::string upstream;
    std::optional<absl::Time> tunnelled_until;
  };

  std::string url;
  // The authorities' certificates, as PEM text and as a file.
  std::string roots;
  std::string roots_file;
  std::vector<Host> hosts;
  std::vector<Refusal> refusals;
  std::optional<http::Address> company_proxy;
};

// Relays HTTP/1.1 between clients and upstreams, on threads of its own. Thread-safe.
class Proxy : public Courier {
 public:
  // `interceptor` must outlive the proxy.
  static absl::StatusOr<std::unique_ptr<Proxy>> Start(ProxyOptions options,
                                                      Interceptor& interceptor);

  // Cuts off whatever still runs. Every exchange has had its OnEnd by the time this returns.
  ~Proxy() override = default;

  // As bound: numeric, and never port 0.
  virtual const http::Address& address() const = 0;

  // For the requests that begin from now on. Blocks on disk if an upstream has a new host.
  virtual void Configure(ProxySettings settings) = 0;

  // Makes an authority's successor when that is due, which blocks on disk. Call it now and then.
  virtual void Renew() = 0;

  // No connection is made to this port of loopback. The local API there judges a caller by its
  // user, and would take anybody in a tunnel for the agent's.
  virtual void ShieldPort(uint16_t port) = 0;

  // Nullopt where it takes no CONNECT.
  virtual std::optional<WebProxyState> web_proxy() const = 0;

  // Stops accepting, closes idle connections and waits up to `timeout` for running requests.
  // Returns whether all have ended. May be called again, to wait some more.
  virtual bool Drain(std::chrono::milliseconds timeout) = 0;

  virtual ProxyCounters counters() const = 0;
};

}  // namespace secateur::agent
