#include "agent/proxy/rewrite.h"

#include <algorithm>
#include <initializer_list>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "common/base/text.h"

namespace secateur::agent::proxy {
namespace {

using http::AppendField;

constexpr size_t kUsualHeadBytes = 2048;

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view each) {
    return each.size() == name.size() && EqualsIgnoringCase(each, name);
  });
}

// Tells the headers that concern one connection alone.
class HopByHop {
 public:
  explicit HopByHop(const http::Head& head) {
    for (const http::Field& field : head.fields) {
      if (IsOneOf(field.name, {"connection"}) && !IsOneOf(field.value, {"keep-alive", "close"})) {
        // Bounded, since each is compared with every header.
        listed_.append(field.value.substr(0, 256 - std::min<size_t>(256, listed_.size()))) += ',';
      }
    }
  }

  bool operator()(std::string_view name) const {
    return IsOneOf(name, {"connection", "keep-alive", "proxy-connection", "proxy-authorization",
                          "proxy-authenticate", "te", "transfer-encoding", "upgrade"}) ||
           (!listed_.empty() && http::ListsToken(listed_, name));
  }

 private:
  std::string listed_;
};

bool IsDigest(std::string_view name) {
  return IsOneOf(name, {"content-md5", "digest", "content-digest", "repr-digest"});
}

void AppendFraming(std::string& head, const BodyFraming& framing) {
  if (framing.length) AppendField(head, "Content-Length", std::to_string(*framing.length));
  if (framing.chunked) AppendField(head, "Transfer-Encoding", "chunked");
}

void AppendProxyCredentials(std::string& head, const http::Url& via) {
  if (via.credentials.empty()) return;
  AppendField(head, "Proxy-Authorization", "Basic " + absl::Base64Escape(via.credentials));
}

void AppendUpgrade(std::string& head) {
  AppendField(head, "Connection", "Upgrade");
  AppendField(head, "Upgrade", "websocket");
}

}  // namespace

std::vector<Header> HeadersOf(const http::Head& head) {
  std::vector<Header> headers;
  headers.reserve(head.fields.size());
  for (const auto& [name, value] : head.fields) headers.push_back({name, value});
  return headers;
}

bool AsksForWebSocket(const http::Head& request) {
  return request.method == "GET" && request.Lists("upgrade", "websocket");
}

std::string UpstreamHead(const http::Head& request, const Route& route, const BodyFraming& framing,
                         const http::Url* via) {
  const std::string authority = route.upstream->Authority();
  std::string head;
  head.reserve(kUsualHeadBytes);
  head.append(request.method).append(" ");
  if (via != nullptr) head.append("http://").append(authority);
  head.append(route.path).append(route.query).append(" HTTP/1.1\r\n");
  AppendField(head, "Host", authority);
  const HopByHop hop_by_hop(request);
  for (const auto& [name, value] : request.fields) {
    if (hop_by_hop(name) || IsOneOf(name, {"host", "content-length", "expect", "trailer"}) ||
        (framing.edited && IsDigest(name))) {
      continue;
    }
    AppendField(head, name, value);
  }
  AppendFraming(head, framing);
  if (AsksForWebSocket(request)) AppendUpgrade(head);
  if (via != nullptr) AppendProxyCredentials(head, *via);
  head += http::kCrlf;
  return head;
}

std::string UpstreamHeadAsSent(const http::Head& request, const Route& route,
                               const BodyFraming& framing) {
  std::string head;
  head.reserve(kUsualHeadBytes);
  head.append(request.method).append(" ");
  head.append(route.path).append(route.query).append(" HTTP/1.1\r\n");
  if (request.Find("host").empty()) AppendField(head, "Host", route.upstream->Authority());
  bool framed = false;
  for (const auto& [name, value] : request.fields) {
    if (framing.length && IsOneOf(name, {"content-length"})) {
      AppendField(head, name, std::to_string(*framing.length));
      framed = true;
    } else if (!IsOneOf(name, {"transfer-encoding", "expect", "trailer", "proxy-authorization"}) &&
               !(framing.edited && IsDigest(name)) &&
               (!IsOneOf(name, {"upgrade"}) || AsksForWebSocket(request))) {
      AppendField(head, name, value);
    }
  }
  if (!framed) AppendFraming(head, framing);
  head += http::kCrlf;
  return head;
}

std::string ConnectHead(const http::Url& upstream, const http::Url& via) {
  std::string head =
      fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n", upstream.address.ToString());
  AppendProxyCredentials(head, via);
  head += http::kCrlf;
  return head;
}

std::string ClientHead(const http::Head& response, bool chunked, bool keep_alive) {
  std::string head;
  head.reserve(kUsualHeadBytes);
  head.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
  head.append(response.reason).append(http::kCrlf);
  const HopByHop hop_by_hop(response);
  for (const auto& [name, value] : response.fields) {
    if (!hop_by_hop(name) && !IsOneOf(name, {"content-length"})) AppendField(head, name, value);
  }
  if (response.content_length) {
    AppendField(head, "Content-Length", std::to_string(*response.content_length));
  }
  if (chunked) AppendField(head, "Transfer-Encoding", "chunked");
  if (response.status == 101) {
    AppendUpgrade(head);
  } else if (!keep_alive) {
    AppendField(head, "Connection", "close");
  }
  head += http::kCrlf;
  return head;
}

std::string OwnHead(int status, size_t length, bool keep_alive) {
  std::string head = http::StatusLine(status);
  if (length > 0) AppendField(head, "Content-Type", "application/json");
  AppendField(head, "Content-Length", std::to_string(length));
  if (status == 405) AppendField(head, "Allow", "POST");
  if (status == 503) AppendField(head, "Retry-After", "1");
  if (!keep_alive) AppendField(head, "Connection", "close");
  head += http::kCrlf;
  return head;
}

}  // namespace secateur::agent::proxy
