#include "common/http/blocking.h"

#include <algorithm>

#include <poll.h>

#include "common/base/status.h"

namespace secateur::http {
namespace {

absl::Status Await(Channel& channel, Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) return absl::DeadlineExceededError("timed out");
  pollfd watched{.fd = channel.socket().descriptor(),
                 .events = static_cast<short>((channel.write_blocked() ? POLLOUT : 0) |
                                              (channel.readable() ? 0 : POLLIN))};
  poll(&watched, 1, static_cast<int>(std::min<int64_t>(left.count(), INT_MAX)));
  if ((watched.revents & ~POLLOUT) != 0) channel.MarkReadable();
  return absl::OkStatus();
}

}  // namespace

absl::Status Complete(Channel& channel, Deadline deadline, const std::function<Flow()>& step) {
  for (Flow flow = step(); flow != Flow::kDone; flow = step()) {
    if (flow == Flow::kFailed) return channel.error();
    if (flow == Flow::kBlocked) RETURN_IF_ERROR(Await(channel, deadline));
  }
  return absl::OkStatus();
}

absl::Status WriteAll(Channel& channel, std::vector<std::string_view> pieces,
                      std::chrono::milliseconds silence) {
  std::span<std::string_view> unsent = pieces;
  for (bool finished = false; !finished;) {
    const uint64_t sent = channel.sent();
    RETURN_IF_ERROR(Complete(channel, std::chrono::steady_clock::now() + silence, [&] {
      const Flow flow = channel.Write(unsent);
      finished = flow == Flow::kDone;
      return flow != Flow::kFailed && channel.sent() != sent ? Flow::kDone : flow;
    }));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadWholeBody(Connection& connection, size_t max_bytes,
                                          Deadline deadline) {
  const uint64_t announced = connection.done() ? 0 : connection.head().content_length.value_or(0);
  std::string body;
  if (announced <= max_bytes) body.reserve(announced);
  while (std::max<uint64_t>(announced, body.size()) <= max_bytes) {
    if (connection.done()) return body;
    RETURN_IF_ERROR(Complete(connection, deadline, [&] { return connection.ReadBody(); }));
    for (const std::string_view piece : connection.content()) body += piece;
  }
  return absl::ResourceExhaustedError(fmt::format("the body is larger than {} bytes", max_bytes));
}

}  // namespace secateur::http
