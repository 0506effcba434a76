#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace secateur::agent {

struct Header {
  std::string_view name;
  std::string_view value;
};

// The first header of that name, in any letter case; empty if there is none.
std::string_view FindHeader(std::span<const Header> headers, std::string_view name);

struct RequestHead {
  std::string_view method;
  // The upstream's name, and the host of its URL (no port).
  std::string_view upstream;
  std::string_view host;
  // As the upstream gets it: with its base path, without the query, not percent-decoded.
  std::string_view path;
  // As the client sent them.
  std::span<const Header> headers;
  // The upstream's port, and the query, which is empty or has its question mark.
  uint16_t port = 0;
  std::string_view query;
  // The client kept its vendor's URL and came by HTTPS_PROXY, not by a base URL.
  bool by_web_proxy = false;
  // The user name in its proxy URL, by which `run` and `connect` name a client.
  std::string_view proxy_user;
  // The agent signs it again with the host's AWS credentials, so an edit does no harm.
  bool signed_again = false;
  // It is a message on a WebSocket, shown as a POST.
  bool on_websocket = false;
};

struct ResponseHead {
  int status = 0;
  std::span<const Header> headers;
};

}  // namespace secateur::agent
