#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "agent/exchange/exchange.h"
#include "agent/proxy/authorities.h"
#include "agent/proxy/body_buffer.h"
#include "agent/proxy/credential_process.h"
#include "agent/proxy/loop.h"
#include "agent/proxy/options.h"
#include "agent/proxy/refusals.h"

namespace secateur::agent::proxy {

// Where requests go, and how. A request keeps the one that it began with.
struct Routing {
  Upstreams upstreams;
  Egress egress;
  http::TlsContext upstream_tls;
  Authorities authorities;
  // By upstream.
  std::map<std::string, std::shared_ptr<CredentialProcess>, std::less<>> credential_processes;
};

// What all of a proxy's loops have in common. Thread-safe.
class ProxyState {
 public:
  // `proxy_options.listen` is the address as bound. `upstream_side` trusts its `egress`'s roots.
  ProxyState(ProxyOptions proxy_options, Interceptor& pipeline, http::TlsContext client_side,
             http::TlsContext upstream_side);

  std::shared_ptr<const Routing> routing() const;
  // As Proxy's.
  void Configure(ProxySettings settings);
  void Renew();

  // PERMISSION_DENIED unless `is_web_proxy`.
  absl::Status CheckWebProxy() const;

  const ProxyOptions options;
  const bool on_loopback;
  // Whether it takes CONNECT and whole URLs.
  const bool is_web_proxy;
  Interceptor& interceptor;
  // Null for plain text.
  const http::TlsContext client_tls;
  BodyStore bodies;
  Refusals refusals;
  // Apart, so that no huge body, slow name server or slow command holds up the other kinds of work.
  Workers editors{2};
  Workers resolvers{4};
  Workers credential_fetcher{1};

  std::atomic<uint16_t> shielded_port = 0;
  std::atomic<bool> draining = false;
  std::atomic<bool> stopping = false;

  std::atomic<int64_t> running_requests = 0;
  std::atomic<int64_t> requests = 0;
  std::atomic<int64_t> refused_requests = 0;
  std::atomic<int64_t> upstream_connections = 0;
  std::atomic<int64_t> upstream_failures = 0;

 private:
  void RenewAndPublish(Routing next);

  // Held while the next routing is made, which may take a write to disk.
  std::mutex changing_;
  absl::Time renewed_ = absl::InfinitePast();
  mutable std::mutex mutex_;
  std::shared_ptr<const Routing> routing_;
};

}  // namespace secateur::agent::proxy
