#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/http/message/url.h"

namespace secateur::agent {

// A company's rules for reaching the outside. By default: directly, trusting the system's roots.
struct Egress {
  std::optional<http::Url> https_proxy;
  std::optional<http::Url> http_proxy;
  // Domains, addresses and CIDR ranges, each with an optional port, or `*`.
  std::vector<std::string> no_proxy;
  // PEM text, trusted beside the system's roots.
  std::string extra_roots;

  // Null for a direct connection, which loopback always gets.
  const http::Url* ProxyFor(const http::Url& upstream) const;

  // These rules, with `defaults` where they say nothing, and the roots of both. A proxy at `own`
  // is left out: an agent that is started from a connected shell finds itself in HTTPS_PROXY.
  Egress Overriding(const Egress& defaults, const http::Address& own) const;
};

// Reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY (lower case first), and the roots in the
// files that SECATEUR_CA_FILE and NODE_EXTRA_CA_CERTS name. Commands pass std::getenv.
absl::StatusOr<Egress> EgressFromEnvironment(const std::function<const char*(const char*)>& getenv);

}  // namespace secateur::agent
