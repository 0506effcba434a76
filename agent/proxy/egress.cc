#include "agent/proxy/egress.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <arpa/inet.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

using Getenv = std::function<const char*(const char*)>;

bool InRange(const std::string& host, std::string_view range) {
  const size_t slash = range.find('/');
  const std::string base(range.substr(0, slash));
  const int family = base.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<unsigned char, sizeof(in6_addr)> wanted{};
  std::array<unsigned char, sizeof(in6_addr)> actual{};
  size_t bits = 0;
  if (inet_pton(family, base.c_str(), wanted.data()) != 1 ||
      inet_pton(family, host.c_str(), actual.data()) != 1 ||
      std::from_chars(range.begin() + slash + 1, range.end(), bits).ec != std::errc()) {
    return false;
  }
  for (size_t bit = 0; bit < std::min(bits, 8 * wanted.size()); ++bit) {
    if (((wanted[bit / 8] ^ actual[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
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
  std::string text = EitherCase(getenv, name);
  if (text.empty()) return std::optional<http::Url>();
  if (text.find("://") == std::string::npos) text.insert(0, "http://");
  absl::StatusOr<http::Url> url = http::ParseUrl(text);
  if (!url.ok() || url->tls) {
    return Invalid(
        "{} must be http://[USER:PASSWORD@]HOST:PORT; https:// and SOCKS proxies are not supported",
        name);
  }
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
