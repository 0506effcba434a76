#include "agent/proxy/own_request.h"

#include <array>
#include <future>
#include <memory>
#include <string>

#include <openssl/crypto.h>

#include "agent/proxy/dial.h"
#include "agent/proxy/rewrite.h"
#include "agent/proxy/signer.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/codec/decoder.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;
using Outcome = absl::StatusOr<OwnAnswer>;

constexpr size_t kMaxAnswerBytes = 1 << 20;

// Null if the name no longer stands for that address.
const http::Url* UpstreamOf(const RequestHead& head, const Upstreams& upstreams) {
  const auto found = upstreams.find(head.upstream);
  const bool same = found != upstreams.end() && found->second.address.host == head.host &&
                    found->second.address.port == head.port;
  return same ? &found->second : nullptr;
}

class OwnRequest final : public Waiter {
 public:
  OwnRequest(ProxyState& proxy, Loop& own_loop, Instant deadline)
      : Waiter(proxy, own_loop, deadline) {}
  ~OwnRequest() override { OPENSSL_cleanse(head_.data(), head_.size()); }

  Task<Outcome> Run(const RequestHead& request, std::string_view body) {
    const std::shared_ptr<const Routing> routing = shared.routing();
    const http::Url* url = UpstreamOf(request, routing->upstreams);
    if (url == nullptr) co_return absl::FailedPreconditionError("the upstream has been changed");
    const auto signer = co_await SignerFor(*this, *routing, request);
    CO_RETURN_IF_ERROR(signer.status());
    if (!*signer && FindHeader(request.headers, "authorization").starts_with("AWS4-")) {
      co_return absl::FailedPreconditionError("the client signed its request");
    }
    http::Head original{.method = request.method};
    for (const auto& [name, value] : request.headers) {
      if (!EqualsIgnoringCase(name, "content-encoding")) original.fields.push_back({name, value});
    }
    const Route route{.upstream = url, .path = std::string(request.path), .query = request.query};
    const http::Url* via = routing->egress.ProxyFor(*url);
    std::optional<SignedHead> signed_head;
    if (*signer) {
      signed_head.emplace(original, route, std::span(&body, 1), (*signer)->scope,
                          (*signer)->credentials, shared.options.clock());
    }
    head_ = UpstreamHead(signed_head ? signed_head->head() : original, route,
                         {.length = body.size(), .edited = true}, url->tls ? nullptr : via);

    const auto upstream = co_await Dial(*this, *routing, *url, via);
    CO_RETURN_IF_ERROR(upstream.status());
    co_return co_await Ask(**upstream, body);
  }

 private:
  bool HasLeft() override { return false; }

  Task<Outcome> Ask(Peer& upstream, std::string_view body) {
    std::array<std::string_view, 2> message{head_, body};
    std::span<std::string_view> unsent = message;
    std::string content;
    upstream.Expect(http::Incoming::kResponse);
    const auto step = [&] {
      if (const Flow flow = upstream.Write(unsent); flow != Flow::kDone) return flow;
      if (const Flow flow = upstream.ReadHead(); flow != Flow::kDone) return flow;
      if (upstream.head().status < 200) {
        upstream.Expect(http::Incoming::kResponse);
        return Flow::kMore;
      }
      if (const Flow flow = upstream.ReadBody(); flow != Flow::kDone) return flow;
      for (const std::string_view piece : upstream.content()) content += piece;
      return upstream.done() || content.size() > kMaxAnswerBytes ? Flow::kDone : Flow::kMore;
    };
    CO_RETURN_IF_ERROR(co_await Drive(upstream, Timeout::Silence(limits().upstream_silence), step));
    if (!upstream.done()) co_return absl::ResourceExhaustedError("the answer is too long");
    co_return Decoded(upstream.head(), content);
  }

  static Outcome Decoded(const http::Head& head, std::string_view content) {
    OwnAnswer answer{.status = head.status};
    for (const auto& [name, value] : head.fields) answer.headers.emplace_back(name, value);
    const std::optional<codec::Coding> coding = codec::ParseCoding(head.Find("content-encoding"));
    if (!coding) return absl::DataLossError("the answer is in an unknown coding");
    ASSIGN_OR_RETURN(answer.body, codec::Decode(*coding, content, kMaxAnswerBytes));
    return answer;
  }

  // It holds the client's key.
  std::string head_;
};

Detached Run(ProxyState& shared, Loop& loop, const RequestHead& head, std::string_view body,
             Instant deadline, std::shared_ptr<std::promise<Outcome>> done) {
  OwnRequest request(shared, loop, deadline);
  Outcome outcome = co_await request.Run(head, body);
  done->set_value(std::move(outcome));
}

}  // namespace

absl::StatusOr<OwnAnswer> SendOwnRequest(ProxyState& shared, Loop& loop, const RequestHead& head,
                                         std::string_view body, std::chrono::milliseconds timeout) {
  const auto done = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> outcome = done->get_future();
  loop.Post([&, done] { Run(shared, loop, head, body, After(timeout), done); });
  return outcome.get();
}

}  // namespace secateur::agent::proxy
