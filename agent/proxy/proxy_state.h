#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "agent/exchange/exchange.h"
#include "agent/proxy/body_buffer.h"
#include "agent/proxy/loop.h"
#include "agent/proxy/options.h"

namespace secateur::agent::proxy {

// What all of a proxy's loops have in common. Thread-safe.
class ProxyState {
 public:
  // `proxy_options.listen` is the address as bound.
  ProxyState(ProxyOptions proxy_options, Interceptor& pipeline, http::TlsContext client_side,
             http::TlsContext upstream_side)
      : options(std::move(proxy_options)),
        on_loopback(http::IsLoopback(options.listen.host)),
        interceptor(pipeline),
        client_tls(std::move(client_side)),
        upstream_tls(std::move(upstream_side)),
        bodies(options.limits.body_budget_bytes, options.limits.edit_bytes) {
    SetUpstreams(options.upstreams);
  }

  std::shared_ptr<const Upstreams> upstreams() const {
    const std::lock_guard lock(mutex_);
    return upstreams_;
  }
  void SetUpstreams(Upstreams upstreams) {
    const std::lock_guard lock(mutex_);
    upstreams_ = std::make_shared<const Upstreams>(std::move(upstreams));
  }

  const ProxyOptions options;
  const bool on_loopback;
  Interceptor& interceptor;
  // Null for plain text.
  const http::TlsContext client_tls;
  const http::TlsContext upstream_tls;
  BodyStore bodies;
  // Apart, so that neither a slow name server nor a huge body holds up the other kind of work.
  Workers editors{2};
  Workers resolvers{4};

  std::atomic<bool> draining = false;
  std::atomic<bool> stopping = false;

  std::atomic<int64_t> running_requests = 0;
  std::atomic<int64_t> requests = 0;
  std::atomic<int64_t> refused_requests = 0;
  std::atomic<int64_t> upstream_connections = 0;
  std::atomic<int64_t> upstream_failures = 0;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Upstreams> upstreams_;
};

}  // namespace secateur::agent::proxy
