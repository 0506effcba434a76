#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/time/time.h>

// HTTP messages as plain values, so that the stand-in also runs without sockets.
namespace secateur::standin {

using Headers = std::vector<std::pair<std::string, std::string>>;

// The first header of that name, in any letter case; empty if there is none.
std::string_view HeaderValue(const Headers& headers, std::string_view name);

struct Request {
  // The path and the query.
  std::string target;
  std::string body;
  Headers headers;
  std::string method = "POST";
};

struct Chunk {
  std::string bytes;
  // Before sending it, a server keeps silent for `pause` and, if `held`, until it is released.
  absl::Duration pause;
  bool held = false;
};

struct Response {
  int status = 200;
  Headers headers;
  // One for a whole answer; one for each event of a stream.
  std::vector<Chunk> chunks;
  bool streamed = false;
  // The connection closes after the last chunk, with the message unfinished.
  bool breaks_off = false;

  std::string Body() const;
};

}  // namespace secateur::standin
