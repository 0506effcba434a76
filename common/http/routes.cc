#include "common/http/routes.h"

#include <optional>

#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/system/log.h"

namespace secateur::http {
namespace {

// Takes "/segment" off the front of `path`.
std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

std::optional<Parameters> Match(std::string_view pattern, std::string_view path) {
  Parameters captures;
  while (!pattern.empty() && !path.empty()) {
    if (pattern == "/*") return captures;
    const std::string_view wanted = TakeSegment(pattern);
    std::string segment = PercentDecode(TakeSegment(path));
    if (wanted.starts_with('{') && !segment.empty()) {
      captures.emplace(wanted.substr(1, wanted.size() - 2), std::move(segment));
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  if (pattern.empty() && path.empty()) return captures;
  return std::nullopt;
}

}  // namespace

void Routes::Add(std::string method, std::string pattern, Handler handler) {
  routes_.push_back({std::move(method), std::move(pattern), std::move(handler)});
}

Response Routes::Serve(Request& request) const {
  const std::string_view path =
      std::string_view(request.target).substr(0, request.target.find('?'));
  std::vector<std::string> allowed;
  for (const Route& route : routes_) {
    std::optional<Parameters> captures = Match(route.pattern, path);
    if (!captures) continue;
    if (route.method != "*" && route.method != request.method &&
        (route.method != "GET" || request.method != "HEAD")) {
      allowed.push_back(route.method);
      continue;
    }
    request.captures = *std::move(captures);
    try {
      return route.handler(request);
    } catch (const std::exception& error) {
      log::Error("{} {} failed: {}", route.method, route.pattern, error.what());
      return TextResponse(500, "internal error\n");
    }
  }
  if (allowed.empty()) return TextResponse(404, "not found\n");
  Response response = TextResponse(405, "method not allowed\n");
  response.headers.emplace_back("Allow", Join(allowed));
  return response;
}

}  // namespace secateur::http
