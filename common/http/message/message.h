#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace secateur::http {

class Connection;

using Headers = std::vector<std::pair<std::string, std::string>>;
using Parameters = std::map<std::string, std::string, std::less<>>;

// The first header of that name, in any letter case; empty if there is none.
std::string_view FindHeader(const Headers& headers, std::string_view name);

// Reads a query string or a form body. Of a repeated name the last value counts.
Parameters ParseQuery(std::string_view query);

// A request that a listener has received.
struct Request {
  std::string method;
  // The path and the query, as sent.
  std::string target;
  // Decoded.
  std::string path;
  Parameters query;
  // What the route's `{name}` segments matched, decoded.
  Parameters captures;
  Headers headers;
  std::string body;
  // The caller's numeric address, without a port.
  std::string peer;
  uint16_t peer_port = 0;

  // Each is empty if there is none.
  std::string_view Header(std::string_view name) const { return FindHeader(headers, name); }
  std::string_view Query(std::string_view name) const;
  std::string_view Capture(std::string_view name) const;
};

// Sends one piece at once. False means that the caller has left or the listener is stopping: return
// soon. An empty piece only asks that.
using Send = std::function<bool(std::string_view)>;

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  // If set, makes the body in pieces, on the handler's thread, and `body` is ignored.
  std::function<void(const Send&)> stream;
  // For status 101: gets the connection after the head, on the handler's thread, until it returns.
  std::function<void(Connection&)> take_over;
};

Response TextResponse(int status, std::string body);
Response JsonResponse(int status, std::string body);

}  // namespace secateur::http
