#include "common/http/message/message.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/http/message/url.h"

namespace secateur::http {
namespace {

std::string_view Find(const Parameters& parameters, std::string_view name) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? std::string_view() : found->second;
}

}  // namespace

std::string_view FindHeader(const Headers& headers, std::string_view name) {
  for (const auto& [candidate, value] : headers) {
    if (EqualsIgnoringCase(candidate, name)) return value;
  }
  return {};
}

Parameters ParseQuery(std::string_view query) {
  Parameters parameters;
  for (std::string& pair : SplitList(query, '&')) {
    std::ranges::replace(pair, '+', ' ');
    const size_t equals = pair.find('=');
    parameters[PercentDecode(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : PercentDecode(pair.substr(equals + 1));
  }
  return parameters;
}

std::string_view Request::Query(std::string_view name) const { return Find(query, name); }
std::string_view Request::Capture(std::string_view name) const { return Find(captures, name); }

Response TextResponse(int status, std::string body) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, std::move(body)};
}

Response JsonResponse(int status, std::string body) {
  return {status, {{"Content-Type", "application/json"}}, std::move(body)};
}

}  // namespace secateur::http
