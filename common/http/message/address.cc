#include "common/http/message/address.h"

#include <charconv>

#include <arpa/inet.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::http {
namespace {

std::string_view WithoutPort(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.rfind(':'));
}

}  // namespace

std::string Address::ToString() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

absl::StatusOr<Address> ParseAddress(std::string_view text) {
  text = Trim(text);
  Address address{.host = std::string(WithoutPort(text))};
  const bool bracketed = text.starts_with('[');
  const size_t colon = address.host.size() + (bracketed ? 2 : 0);
  if (address.host.empty() || colon >= text.size() || text[colon] != ':' ||
      address.host.find_first_of(bracketed ? "/@ " : "/@ :") != std::string::npos) {
    return Invalid("\"{}\" is not HOST:PORT, such as 127.0.0.1:7420 or [::1]:7420",
                   Printable(text));
  }
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  if (error != std::errc() || end != text.end()) {
    return Invalid("the port of \"{}\" is not a number from 0 to 65535", Printable(text));
  }
  return address;
}

bool IsLoopback(std::string_view host) {
  const std::string name = Lowercase(host);
  if (in_addr v4{}; inet_pton(AF_INET, name.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, name.c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6) ||
           (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
  }
  return name == "localhost" || name.ends_with(".localhost");
}

bool Reaches(const Address& dialled, const Address& bound) {
  if (dialled.port != bound.port) return false;
  if (bound.host == "0.0.0.0" || bound.host == "::") return IsLoopback(dialled.host);
  return dialled.host == bound.host || dialled.host == "::ffff:" + bound.host ||
         (dialled.host == "localhost" && (bound.host == "127.0.0.1" || bound.host == "::1"));
}

bool IsForeign(std::string_view host_header, std::string_view origin_header) {
  if (!host_header.empty() && !IsLoopback(WithoutPort(host_header))) return true;
  if (origin_header.empty()) return false;
  const size_t scheme_end = origin_header.find("://");
  return scheme_end == std::string_view::npos ||
         !IsLoopback(WithoutPort(origin_header.substr(scheme_end + 3)));
}

}  // namespace secateur::http
