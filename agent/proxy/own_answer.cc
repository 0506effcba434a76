#include "agent/proxy/own_answer.h"

#include <array>
#include <string>

#include "agent/proxy/rewrite.h"
#include "common/base/status.h"

namespace secateur::agent::proxy {

int HttpStatus(const absl::Status& failure) {
  using absl::StatusCode;
  switch (failure.code()) {
    case StatusCode::kInvalidArgument:
      return 400;
    case StatusCode::kPermissionDenied:
      return 403;
    case StatusCode::kNotFound:
      return 404;
    case StatusCode::kOutOfRange:
      return 431;
    case StatusCode::kResourceExhausted:
      return 503;
    case StatusCode::kDeadlineExceeded:
      return 504;
    case StatusCode::kFailedPrecondition:
      return 508;
    default:
      return 502;
  }
}

Task<Afterwards> Reply(Client& client, int status, std::string_view body) {
  const std::string_view method = client.peer.has_head() ? client.peer.head().method : "";
  // What follows a refused CONNECT was meant for the tunnel.
  const bool keep_alive = client.MayKeepAlive() && method != "CONNECT";
  const std::string head = OwnHead(status, body.size(), keep_alive);
  std::array<std::string_view, 2> pieces{head, method == "HEAD" ? std::string_view() : body};
  const absl::Status sent = co_await client.Send(pieces);
  if (!sent.ok()) co_return Afterwards::kAbort;
  co_return keep_alive ? Afterwards::kKeep : Afterwards::kClose;
}

Task<Afterwards> Refuse(Client& client, const RequestHead& request, const absl::Status& cause) {
  if (absl::IsCancelled(cause)) co_return Afterwards::kAbort;
  const int status = HttpStatus(cause);
  if (status < 500) ++client.shared.refused_requests;
  const std::string body = client.shared.interceptor.ErrorBody(
      request, status, fmt::format("secateur: {}", Message(cause)));
  co_return co_await Reply(client, status, body);
}

}  // namespace secateur::agent::proxy
