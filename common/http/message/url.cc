#include "common/http/message/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::http {
namespace {

uint16_t DefaultPort(bool tls) { return tls ? 443 : 80; }

}  // namespace

std::string Url::Authority() const {
  std::string authority = address.ToString();
  if (address.port == DefaultPort(tls)) authority.resize(authority.rfind(':'));
  return authority;
}

std::string Url::ToString() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", Authority(), path);
}

absl::StatusOr<Url> ParseUrl(std::string_view text) {
  using boost::urls::scheme;
  const auto view = boost::urls::parse_uri(Trim(text));
  if (!view || (view->scheme_id() != scheme::http && view->scheme_id() != scheme::https) ||
      view->encoded_host().empty()) {
    return Invalid("not a URL such as https://gateway.example.com/path");
  }
  if (!view->port().empty() && view->port_number() == 0) {
    return Invalid("the URL's port is not a number from 1 to 65535");
  }
  const bool tls = view->scheme_id() == scheme::https;
  return Url{.tls = tls,
             .address = {.host = Lowercase(view->host_address()),
                         .port = view->port().empty() ? DefaultPort(tls) : view->port_number()},
             .credentials = view->userinfo(),
             .path = std::string(view->encoded_path()),
             .query = std::string(view->encoded_query())};
}

absl::StatusOr<Url> ParseProxyUrl(std::string_view text) {
  const bool has_scheme = text.find("://") != std::string_view::npos;
  absl::StatusOr<Url> url = ParseUrl(fmt::format("{}{}", has_scheme ? "" : "http://", Trim(text)));
  if (url.ok() && !url->tls) return url;
  return Invalid(
      "must be http://[USER:PASSWORD@]HOST:PORT; https:// and SOCKS proxies are not supported");
}

std::string PercentEncode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string PercentDecode(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

}  // namespace secateur::http
