#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/http/message/message.h"

namespace secateur::http {

// Runs on its connection's own thread, so it may block, and must be thread-safe.
using Handler = std::function<Response(const Request&)>;

class Routes {
 public:
  // In `pattern`, a segment `{name}` matches any one segment, and a last segment `*` all the rest.
  // The method `*` matches any, and GET also serves HEAD. The first route that matches wins.
  void Add(std::string method, std::string pattern, Handler handler);

  // Fills in `request.captures`. With no route the answer is 404 or 405; if the handler throws,
  // 500.
  Response Serve(Request& request) const;

 private:
  struct Route {
    std::string method;
    std::string pattern;
    Handler handler;
  };
  std::vector<Route> routes_;
};

}  // namespace secateur::http
