#include "agent/proxy/relay.h"

#include <array>

#include "agent/proxy/dial.h"
#include "agent/proxy/download.h"
#include "agent/proxy/tunnel.h"
#include "agent/proxy/upload.h"
#include "common/base/status.h"

namespace secateur::agent::proxy {
namespace {

using absl::StatusCode;
using http::Flow;

// More than any exchange asks for.
constexpr int kMaxResends = 8;

int HttpStatus(const absl::Status& failure) {
  switch (failure.code()) {
    case StatusCode::kInvalidArgument:
      return 400;
    case StatusCode::kPermissionDenied:
      return 403;
    case StatusCode::kNotFound:
      return 404;
    case StatusCode::kUnimplemented:
      return 426;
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

bool Reaches(const http::Address& dialled, const http::Address& bound) {
  if (dialled.port != bound.port) return false;
  if (bound.host == "0.0.0.0" || bound.host == "::") return http::IsLoopback(dialled.host);
  return dialled.host == bound.host || (dialled.host == "localhost" && bound.host == "127.0.0.1");
}

class Relay {
 public:
  explicit Relay(Client& client)
      : client_(client), shared_(client.shared), head_(client.peer.head()) {}

  Task<Afterwards> Run() {
    const absl::Status status = co_await Forward();
    const bool client_at_fault = absl::IsCancelled(status) || HttpStatus(status) < 500;
    if (!status.ok() && !client_at_fault && !absl::IsResourceExhausted(status)) {
      ++shared_.upstream_failures;
    }
    upstream_.reset();
    if (exchange_) {
      exchange_->OnEnd(status.ok()       ? Ending::kComplete
                       : client_at_fault ? Ending::kClientLeft
                                         : Ending::kUpstreamFailed);
    }
    if (status.ok()) co_return keep_alive_ ? Afterwards::kKeep : Afterwards::kClose;
    if (answering_ || absl::IsCancelled(status)) co_return Afterwards::kAbort;
    co_return co_await Refuse(status);
  }

 private:
  Task<absl::Status> Forward() {
    const auto read_head = [&] { return client_.peer.ReadHead(); };
    CO_RETURN_IF_ERROR(
        co_await client_.Drive(Timeout::Total(client_.limits().client_silence), read_head));
    CO_RETURN_IF_ERROR(Admit());
    upload_.emplace(client_);
    CO_RETURN_IF_ERROR(co_await upload_->Receive(exchange_.get()));
    for (int resends = 0;; ++resends) {
      CO_RETURN_IF_ERROR(co_await Ask());
      Download download(client_, *upstream_);
      const int status = upstream_->head().status;
      if (exchange_ && upload_->whole() && resends < kMaxResends && exchange_->MayResend(status)) {
        const auto rejection = co_await download.HoldBack();
        CO_RETURN_IF_ERROR(Blame(rejection.status()));
        const std::optional<Outgoing> instead =
            rejection->has_value() ? exchange_->OnRejection(status, **rejection) : std::nullopt;
        if (instead) {
          PoolUpstream();
          CO_RETURN_IF_ERROR(co_await upload_->Replace(*instead));
          continue;
        }
      }
      co_return co_await Answer(download);
    }
  }

  // Decides by the head alone whether the request goes on, and where to.
  absl::Status Admit() {
    headers_ = HeadersOf(head_);
    request_ = {.method = head_.method,
                .path = head_.target.substr(0, head_.target.find('?')),
                .headers = headers_};
    if (shared_.on_loopback && http::IsForeign(head_.Find("host"), head_.Find("origin"))) {
      return absl::PermissionDeniedError("only a loopback Host and Origin are served here");
    }
    upstreams_ = shared_.upstreams();
    ASSIGN_OR_RETURN(route_, FindRoute(head_.target, *upstreams_));
    const http::Address& address = route_.upstream->address;
    request_ = {head_.method, route_.name, address.host, route_.path, headers_};
    if (Reaches(address, shared_.options.listen)) {
      return absl::FailedPreconditionError(
          fmt::format("the upstream {} is this agent itself", route_.name));
    }
    if (!AsksForWebSocket(head_)) {
      exchange_ = shared_.interceptor.Begin(request_);
    } else if (shared_.interceptor.RefusesUpgrade(request_)) {
      return absl::UnimplementedError("a WebSocket cannot be pruned; send the request by POST");
    }
    return absl::OkStatus();
  }

  // Sends the request and reads the head of its answer.
  Task<absl::Status> Ask() {
    const http::Url& url = *route_.upstream;
    const std::string head = UpstreamHead(head_, route_, upload_->framing(),
                                          url.tls ? nullptr : shared_.options.egress.ProxyFor(url));
    // A body that streams through cannot be sent twice, so it takes no chance on an old connection.
    upstream_ = upload_->whole() ? client_.pool.Take(url) : nullptr;
    if (upstream_) {
      upstream_->ReportTo(client_.waker);
      const uint64_t sent = upstream_->sent();
      absl::Status status = co_await AskOnce(head);
      if (!absl::IsUnavailable(status) || !upstream_->ClosedBefore(sent)) co_return Blame(status);
      upstream_.reset();
    }
    auto dialled = co_await Dial(client_, url);
    CO_RETURN_IF_ERROR(dialled.status());
    upstream_ = *std::move(dialled);
    co_return Blame(co_await AskOnce(head));
  }

  Task<absl::Status> AskOnce(std::string_view head) {
    upstream_->Expect(Expected());
    const auto answered = [&] {
      Flow flow = ReadFinalHead();
      while (flow == Flow::kMore) flow = ReadFinalHead();
      return flow == Flow::kDone;
    };
    CO_RETURN_IF_ERROR(co_await upload_->Send(*upstream_, head, answered));
    const auto read = [&] { return ReadFinalHead(); };
    co_return co_await client_.Drive(*upstream_,
                                     Timeout::Silence(client_.limits().upstream_silence), read);
  }

  http::Incoming Expected() const {
    return head_.method == "HEAD" ? http::Incoming::kResponseToHead : http::Incoming::kResponse;
  }

  Flow ReadFinalHead() {
    const Flow flow = upstream_->ReadHead();
    if (flow != Flow::kDone) return flow;
    const int status = upstream_->head().status;
    if (status >= 200 || (status == 101 && AsksForWebSocket(head_))) return Flow::kDone;
    upstream_->Expect(Expected());
    return Flow::kMore;
  }

  Task<absl::Status> Answer(Download& download) {
    if (exchange_) download.ShowTo(*exchange_);
    upload_->Release();
    const bool upgraded = upstream_->head().status == 101;
    keep_alive_ = MayKeepAlive() && download.delimited() && !upgraded;
    answering_ = true;
    const absl::Status relayed = co_await download.Relay(keep_alive_);
    if (!relayed.ok() && !download.delimited()) client_.peer.socket().ResetOnClose();
    CO_RETURN_IF_ERROR(Blame(relayed));
    if (upgraded) co_return co_await Tunnel(client_, *upstream_);
    PoolUpstream();
    co_return absl::OkStatus();
  }

  void PoolUpstream() {
    if (upload_->fully_sent() && upstream_->head().keep_alive) {
      client_.pool.Put(*route_.upstream, std::move(upstream_));
    }
  }

  bool MayKeepAlive() const {
    return client_.peer.done() && head_.http11 && head_.keep_alive && !shared_.draining;
  }

  // Words a failure that came about while talking to the upstream, unless it is the client's.
  absl::Status Blame(const absl::Status& status) const {
    if (status.ok() || absl::IsCancelled(status) || !client_.peer.error().ok()) return status;
    const std::string upstream = route_.upstream->Authority();
    if (absl::IsDeadlineExceeded(status)) {
      return absl::DeadlineExceededError(fmt::format(
          "{} was silent for {} s", upstream, client_.limits().upstream_silence.count() / 1000));
    }
    return absl::UnavailableError(fmt::format("no answer from {}: {}", upstream, Message(status)));
  }

  Task<Afterwards> Refuse(const absl::Status& cause) {
    const int status = HttpStatus(cause);
    if (status < 500) ++shared_.refused_requests;
    const std::string body = shared_.interceptor.ErrorBody(
        request_, status, fmt::format("secateur: {}", Message(cause)));
    upload_.reset();
    const bool keep_alive = client_.peer.error().ok() && MayKeepAlive();
    const std::string head = ErrorHead(status, body.size(), keep_alive);
    std::array<std::string_view, 2> pieces{head, body};
    if (request_.method == "HEAD") pieces[1] = {};
    const absl::Status sent = co_await client_.Send(pieces);
    if (!sent.ok()) co_return Afterwards::kAbort;
    co_return keep_alive ? Afterwards::kKeep : Afterwards::kClose;
  }

  Client& client_;
  ProxyState& shared_;
  const http::Head& head_;
  std::shared_ptr<const Upstreams> upstreams_;
  Route route_;
  std::vector<Header> headers_;
  RequestHead request_;
  std::optional<Upload> upload_;
  std::unique_ptr<Exchange> exchange_;
  std::unique_ptr<Peer> upstream_;
  bool answering_ = false;
  bool keep_alive_ = false;
};

}  // namespace

Task<Afterwards> RelayRequest(Client& client) {
  ++client.shared.requests;
  ++client.shared.running_requests;
  Relay relay(client);
  const Afterwards afterwards = co_await relay.Run();
  --client.shared.running_requests;
  co_return afterwards;
}

}  // namespace secateur::agent::proxy
