#pragma once

#include <string>
#include <vector>

#include <absl/time/time.h>

#include "common/http/message/message.h"

// HTTP messages as plain values, so that the stand-in also runs without sockets.
namespace secateur::standin {

using http::FindHeader;
using http::Headers;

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

  std::string Body() const {
    std::string body;
    for (const Chunk& chunk : chunks) body += chunk.bytes;
    return body;
  }
};

}  // namespace secateur::standin
