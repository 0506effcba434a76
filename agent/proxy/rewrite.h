#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/exchange/head.h"
#include "agent/proxy/route.h"
#include "common/http/head.h"

// The heads that the proxy sends. End-to-end headers keep their order, spelling and values.
namespace secateur::agent::proxy {

struct BodyFraming {
  // With neither, there is no body.
  std::optional<uint64_t> length;
  bool chunked = false;
  bool edited = false;
};

// As an exchange is shown them.
std::vector<Header> HeadersOf(const http::Head& head);

bool AsksForWebSocket(const http::Head& request);

// `via` is the company proxy that is to get a plain-text request, if any.
std::string UpstreamHead(const http::Head& request, const Route& route, const BodyFraming& framing,
                         const http::Url* via);

// For a request from inside a CONNECT, whose sender believes that it talks to the upstream. Every
// header stays where it was, also those about the connection, which a signature may cover.
std::string UpstreamHeadAsSent(const http::Head& request, const Route& route,
                               const BodyFraming& framing);

// Asks the company proxy `via` for a tunnel.
std::string ConnectHead(const http::Url& upstream, const http::Url& via);

std::string ClientHead(const http::Head& response, bool chunked, bool keep_alive);

// For a JSON answer of the proxy's own.
std::string OwnHead(int status, size_t length, bool keep_alive);

}  // namespace secateur::agent::proxy
