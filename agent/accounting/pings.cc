#include "agent/accounting/pings.h"

#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <vector>

#include "agent/cache/ping.h"
#include "agent/meter/meter.h"
#include "common/http/message/status.h"

namespace secateur::agent {
namespace {

// By then the cache has expired, if the ping has not reached it.
constexpr std::chrono::seconds kTimeout(20);

// `secateur run` ends the user name in the client's proxy URL with the client's process id.
bool ClientHasGone(std::string_view proxy_user) {
  const size_t dot = proxy_user.rfind('.');
  if (dot == std::string_view::npos) return false;
  const char* end = proxy_user.data() + proxy_user.size();
  pid_t process = 0;
  const auto [rest, error] = std::from_chars(proxy_user.data() + dot + 1, end, process);
  // Signal 0 is not delivered: it only asks whether the process exists.
  return error == std::errc() && rest == end && process > 0 && kill(process, 0) != 0 &&
         errno == ESRCH;
}

}  // namespace

PingResult SendPing(const Ping& ping, Courier& courier) {
  const RequestHead& head = ping.request->head();
  if (ClientHasGone(head.proxy_user)) return {.client_gone = true};
  const absl::StatusOr<OwnAnswer> answer = courier.Send(head, ping.request->body(), kTimeout);
  if (!answer.ok()) return {};

  std::vector<Header> headers;
  headers.reserve(answer->headers.size());
  for (const auto& [name, value] : answer->headers) headers.push_back({name, value});
  PingResult result{.status = answer->status,
                    .near_rate_limit = IsNearRateLimit({answer->status, headers})};
  if (http::Succeeded(answer->status)) {
    Meter meter(kAnthropic);
    meter.Feed(answer->body);
    meter.Finish();
    result.usage = std::move(meter.answer().usage);
  }
  return result;
}

}  // namespace secateur::agent
