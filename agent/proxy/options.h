#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include <absl/time/clock.h>

#include "agent/proxy/egress.h"
#include "agent/proxy/upstreams.h"
#include "common/base/clock.h"
#include "common/http/message/address.h"
#include "common/http/tls.h"

namespace secateur::agent {

// docs/proxy.md explains each limit.
struct ProxyLimits {
  size_t edit_bytes = 128 << 20;
  // Shared by all request bodies that are held in memory.
  size_t body_budget_bytes = 512 << 20;
  size_t decoded_response_bytes = 256 << 20;

  std::chrono::milliseconds connect = std::chrono::seconds(30);
  std::chrono::milliseconds budget_wait = std::chrono::seconds(30);
  // While a client sends a request, or does not take its answer.
  std::chrono::milliseconds client_silence = std::chrono::minutes(5);
  std::chrono::milliseconds client_idle = std::chrono::minutes(15);
  std::chrono::milliseconds upstream_silence = std::chrono::hours(1);
  // As long as a client's, so that the request after a pause waits for no new handshake.
  std::chrono::milliseconds upstream_idle = std::chrono::minutes(15);
  // A tunnel does not show when its answer is over, so a stopping agent waits for this much quiet.
  std::chrono::milliseconds draining_tunnel_silence = std::chrono::seconds(15);
};

// What may change while a proxy runs.
struct ProxySettings {
  Upstreams upstreams = BuiltInUpstreams();
  // From the host's file. It outranks ProxyOptions::egress.
  Egress egress;
  // By upstream, the command that prints AWS credentials to sign its requests again with.
  std::map<std::string, std::string, std::less<>> credential_processes;
};

struct ProxyOptions {
  http::Address listen{.host = "127.0.0.1", .port = 7420};
  // A socket that is listening already, to take over in place of `listen`.
  std::optional<int> inherited_socket;
  // Off loopback, one of these two is needed.
  std::optional<http::TlsIdentity> tls;
  bool plaintext = false;

  ProxySettings settings;
  // From the environment.
  Egress egress;
  // Where its authorities are kept. With none, every https host is tunnelled.
  std::string data_folder;
  Clock clock = absl::Now;
  // Event loops; 0 means one for each core.
  int threads = 0;
  ProxyLimits limits;
};

}  // namespace secateur::agent
