#include "agent/proxy/relay.h"

#include "agent/proxy/dial.h"
#include "agent/proxy/download.h"
#include "agent/proxy/loader_server.h"
#include "agent/proxy/own_answer.h"
#include "agent/proxy/signer.h"
#include "agent/proxy/tunnel.h"
#include "agent/proxy/upload.h"
#include "agent/proxy/websocket.h"
#include "common/base/status.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;

class Relay {
 public:
  explicit Relay(Client& client)
      : client_(client), shared_(client.shared), head_(client.peer.head()) {}

  Task<Afterwards> Run() {
    const auto read_head = [&] { return client_.peer.ReadHead(); };
    absl::Status status =
        co_await client_.Drive(Timeout::Total(client_.limits().client_silence), read_head);
    if (status.ok() && head_.method == "CONNECT") co_return Afterwards::kConnect;
    if (status.ok()) status = co_await Forward();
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
    if (answering_) co_return Afterwards::kAbort;
    upload_.reset();
    co_return co_await Refuse(client_, request_, status);
  }

 private:
  Task<absl::Status> Forward() {
    CO_RETURN_IF_ERROR(Admit());
    upload_.emplace(client_);
    if (route_.upstream == nullptr) co_return co_await ServeLoader();
    if (!route_.name.empty() && !AsksForWebSocket(head_)) {
      if (!routing_->credential_processes.empty()) CO_RETURN_IF_ERROR(co_await FindSigner());
      exchange_ = shared_.interceptor.Begin(request_);
    }
    CO_RETURN_IF_ERROR(co_await upload_->Receive(exchange_.get()));
    for (int resends = 0;; ++resends) {
      CO_RETURN_IF_ERROR(co_await Ask());
      Download download(client_, *upstream_);
      const int status = upstream_->head().status;
      if (status == 403 && SignsAgain() && route_.by_web_proxy) {
        signer_->source->Discard(shared_.options.clock());
        CO_RETURN_IF_ERROR(co_await FallBackToClientsSignature(status));
        continue;
      }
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
        if (const std::string why(exchange_->Explanation()); !why.empty()) {
          exchange_->OnResponseHead({.status = status});
          co_return absl::InvalidArgumentError(why);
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
    routing_ = shared_.routing();
    ASSIGN_OR_RETURN(std::optional<Route> route, ChooseRoute());
    if (!route) return absl::OkStatus();
    route_ = *std::move(route);
    const http::Address& address = route_.upstream->address;
    via_ = routing_->egress.ProxyFor(*route_.upstream);
    // Some clients send plain HTTP to their HTTPS_PROXY, which was the company's before.
    if (via_ == nullptr && route_.by_web_proxy) {
      via_ = routing_->egress.ProxyFor({.tls = true, .address = address});
    }
    request_ = {.method = head_.method,
                .upstream = route_.name,
                .host = address.host,
                .path = route_.path,
                .headers = headers_,
                .port = address.port,
                .query = route_.query,
                .by_web_proxy = route_.by_web_proxy,
                .proxy_user = client_.proxy_user};
    if (http::Reaches(address, shared_.options.listen)) {
      return absl::FailedPreconditionError(
          fmt::format("the upstream {} is this agent itself", route_.name));
    }
    return absl::OkStatus();
  }

  // Nullopt for a request to the loader's server.
  absl::StatusOr<std::optional<Route>> ChooseRoute() {
    std::string_view target = head_.target;
    const Upstreams& upstreams = routing_->upstreams;
    if (client_.origin) return RouteTo(*client_.origin, target, upstreams);
    if (!target.starts_with('/')) {
      RETURN_IF_ERROR(shared_.CheckWebProxy());
      ASSIGN_OR_RETURN(AbsoluteTarget absolute, ParseAbsoluteTarget(target));
      target = absolute.rest;
      origin_ = std::move(absolute.origin);
      // A client may send even its base URL through its web proxy.
      if (!http::Reaches(origin_.address, shared_.options.listen)) {
        return RouteTo(origin_, target, upstreams);
      }
    }
    if (shared_.on_loopback && http::IsForeign(head_.Find("host"), head_.Find("origin"))) {
      return absl::PermissionDeniedError("only a loopback Host and Origin are served here");
    }
    if (IsLoaderPath(target, upstreams)) return std::optional<Route>();
    return FindRoute(target, upstreams);
  }

  Task<absl::Status> ServeLoader() {
    CO_RETURN_IF_ERROR(co_await upload_->Receive(nullptr));
    const McpAnswer answer =
        upload_->whole() ? AnswerMcp(request_, upload_->body().front()) : McpAnswer{.status = 413};
    answering_ = true;
    const Afterwards afterwards = co_await Reply(client_, answer.status, answer.body);
    keep_alive_ = afterwards == Afterwards::kKeep;
    co_return afterwards == Afterwards::kAbort ? absl::CancelledError() : absl::OkStatus();
  }

  // Without credentials, a request that kept its host still passes under the client's signature.
  Task<absl::Status> FindSigner() {
    auto signer = co_await SignerFor(client_, *routing_, request_);
    if (!route_.by_web_proxy) CO_RETURN_IF_ERROR(signer.status());
    signer_ = std::move(signer).value_or(std::nullopt);
    request_.signed_again = signer_.has_value();
    co_return absl::OkStatus();
  }

  // The host's credentials go to model calls alone, and only where the client's no longer hold.
  bool SignsAgain() const {
    return signer_ && exchange_ && upload_->whole() &&
           (upload_->framing().edited || !route_.by_web_proxy);
  }

  // AWS has refused the agent's signature. That attempt is booked, and the client's own is next.
  Task<absl::Status> FallBackToClientsSignature(int status) {
    exchange_->OnResponseHead({.status = status});
    exchange_->OnEnd(Ending::kComplete);
    signer_.reset();
    request_.signed_again = false;
    upstream_.reset();
    exchange_ = shared_.interceptor.Begin(request_);
    if (!exchange_) co_return co_await upload_->Replace({});
    co_return co_await upload_->ShowTo(*exchange_);
  }

  std::string HeadToSend() const {
    std::optional<SignedHead> signed_head;
    if (SignsAgain()) {
      signed_head.emplace(head_, route_, upload_->body(), signer_->scope, signer_->credentials,
                          shared_.options.clock());
    }
    const http::Head& head = signed_head ? signed_head->head() : head_;
    const bool tls = route_.upstream->tls;
    if (client_.origin && tls) return UpstreamHeadAsSent(head, route_, upload_->framing());
    return UpstreamHead(head, route_, upload_->framing(), tls ? nullptr : via_);
  }

  // Sends the request and reads the head of its answer.
  Task<absl::Status> Ask() {
    const http::Url& url = *route_.upstream;
    const std::string head = HeadToSend();
    // A body that streams through cannot be sent twice, so it takes no chance on an old connection.
    upstream_ = upload_->whole() ? client_.pool.Take(url, via_) : nullptr;
    if (upstream_) {
      upstream_->ReportTo(client_.waker);
      const uint64_t sent = upstream_->sent();
      absl::Status status = co_await AskOnce(head);
      if (!absl::IsUnavailable(status) || !upstream_->ClosedBefore(sent)) co_return Blame(status);
      upstream_.reset();
    }
    auto dialled = co_await Dial(client_, *routing_, url, via_);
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
    keep_alive_ = client_.MayKeepAlive() && download.delimited() && !upgraded;
    answering_ = true;
    const absl::Status relayed = co_await download.Relay(keep_alive_);
    if (!relayed.ok() && !download.delimited()) client_.peer.socket().ResetOnClose();
    CO_RETURN_IF_ERROR(Blame(relayed));
    if (upgraded && !route_.name.empty() && shared_.interceptor.ReadsWebSocket(request_)) {
      co_return co_await RelayWebSocket(client_, *upstream_, request_);
    }
    if (upgraded) co_return co_await Tunnel(client_, *upstream_);
    PoolUpstream();
    co_return absl::OkStatus();
  }

  void PoolUpstream() {
    // Inside a CONNECT, the client's wish to close has reached the upstream.
    const bool asked_to_close = client_.origin && !head_.keep_alive;
    if (upload_->fully_sent() && upstream_->head().keep_alive && !asked_to_close) {
      client_.pool.Put(*route_.upstream, via_, std::move(upstream_));
    }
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

  Client& client_;
  ProxyState& shared_;
  const http::Head& head_;
  std::shared_ptr<const Routing> routing_;
  // Of a target that is a whole URL.
  http::Url origin_;
  // It has no upstream if the request is for the loader's server.
  Route route_;
  const http::Url* via_ = nullptr;
  std::vector<Header> headers_;
  RequestHead request_;
  std::optional<Signer> signer_;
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
