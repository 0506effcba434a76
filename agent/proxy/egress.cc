#include "agent/proxy/egress.h"

#include <algorithm>

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

using Getenv = std::function<const char*(const char*)>;

bool InRange(const std::string& host, std::string_view range) {
  namespace ip = boost::asio::ip;
  boost::system::error_code error;
  const ip::address address = ip::make_address(host, error);
  if (error) return false;
  if (address.is_v4()) {
    const ip::network_v4 network = ip::make_network_v4(range, error);
    return !error &&
           ip::network_v4(address.to_v4(), network.prefix_length()).network() == network.network();
  }
  const ip::network_v6 network = ip::make_network_v6(range, error);
  return !error &&
         ip::network_v6(address.to_v6(), network.prefix_length()).network() == network.network();
}

bool Covers(std::string_view entry, const http::Address& upstream) {
  if (entry == "*") return true;
  if (entry.find('/') != std::string_view::npos) return InRange(upstream.host, entry);
  std::string domain = Lowercase(entry);
  if (const absl::StatusOr<http::Address> with_port = http::ParseAddress(domain); with_port.ok()) {
    if (with_port->port != upstream.port) return false;
    domain = with_port->host;
  }
  domain.erase(0, domain.find_first_not_of("*.["));
  if (domain.ends_with(']')) domain.pop_back();
  return upstream.host == domain || upstream.host.ends_with("." + domain);
}

std::string Variable(const Getenv& getenv, const std::string& name) {
  const char* value = getenv(name.c_str());
  return std::string(Trim(value != nullptr ? value : ""));
}

std::string EitherCase(const Getenv& getenv, const std::string& name) {
  std::string lower = Variable(getenv, Lowercase(name));
  return lower.empty() ? Variable(getenv, name) : lower;
}

absl::StatusOr<std::optional<http::Url>> ReadProxy(const Getenv& getenv, const std::string& name) {
  const std::string text = EitherCase(getenv, name);
  if (text.empty()) return std::optional<http::Url>();
  absl::StatusOr<http::Url> url = http::ParseProxyUrl(text);
  RETURN_IF_ERROR(Within(name, url.status()));
  return std::optional(*std::move(url));
}

}  // namespace

const http::Url* Egress::ProxyFor(const http::Url& upstream) const {
  const std::optional<http::Url>& proxy = upstream.tls ? https_proxy : http_proxy;
  if (!proxy || http::IsLoopback(upstream.address.host) ||
      std::ranges::any_of(
          no_proxy, [&](const std::string& entry) { return Covers(entry, upstream.address); })) {
    return nullptr;
  }
  return &*proxy;
}

Egress Egress::Overriding(const Egress& defaults, const http::Address& own) const {
  const auto choose = [&](std::optional<http::Url> Egress::* proxy) -> std::optional<http::Url> {
    for (const std::optional<http::Url>& url : {this->*proxy, defaults.*proxy}) {
      if (url && !http::Reaches(url->address, own)) return url;
    }
    return std::nullopt;
  };
  return {.https_proxy = choose(&Egress::https_proxy),
          .http_proxy = choose(&Egress::http_proxy),
          .no_proxy = no_proxy.empty() ? defaults.no_proxy : no_proxy,
          .extra_roots = defaults.extra_roots + extra_roots};
}

absl::StatusOr<Egress> EgressFromEnvironment(const Getenv& getenv) {
  Egress egress;
  ASSIGN_OR_RETURN(egress.https_proxy, ReadProxy(getenv, "HTTPS_PROXY"));
  ASSIGN_OR_RETURN(egress.http_proxy, ReadProxy(getenv, "HTTP_PROXY"));
  std::string no_proxy = EitherCase(getenv, "NO_PROXY");
  std::ranges::replace(no_proxy, ' ', ',');
  egress.no_proxy = SplitList(no_proxy);
  for (const std::string name : {"SECATEUR_CA_FILE", "NODE_EXTRA_CA_CERTS"}) {
    const std::string path = Variable(getenv, name);
    if (path.empty()) continue;
    const absl::StatusOr<std::string> roots = ReadFile(path);
    if (roots.ok()) {
      egress.extra_roots += *roots + "\n";
    } else if (name.starts_with("NODE")) {
      log::Warning("{}: {}", name, Message(roots.status()));  // As Node.js itself does.
    } else {
      return Within(name, roots.status());
    }
  }
  return egress;
}

}  // namespace secateur::agent
