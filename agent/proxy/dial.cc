#include "agent/proxy/dial.h"

#include <algorithm>

#include "agent/proxy/rewrite.h"
#include "common/base/status.h"
#include "common/http/message/status.h"

namespace secateur::agent::proxy {
namespace {

using Endpoints = absl::StatusOr<std::vector<http::Endpoint>>;
using std::chrono::milliseconds;

// An address that stays silent, as a broken IPv6 route does, must leave time for the next.
constexpr milliseconds kDelayBeforeNextAddress = std::chrono::seconds(2);

class Dialer {
 public:
  Dialer(Waiter& waiter, const Routing& routing, const http::Url& upstream)
      : waiter_(waiter),
        routing_(routing),
        upstream_(upstream),
        deadline_(After(waiter.limits().connect)) {}

  Task<absl::Status> Run(const http::Url* via, Reach reach) {
    const http::Url& next_hop = via != nullptr ? *via : upstream_;
    const Endpoints endpoints = co_await Resolve(next_hop.address);
    CO_RETURN_IF_ERROR(endpoints.status());
    CO_RETURN_IF_ERROR(co_await ConnectToAny(*endpoints));
    if (LeadsBackHere(next_hop.address.port)) {
      co_return absl::PermissionDeniedError("that is this agent itself");
    }
    if (!upstream_.tls) co_return absl::OkStatus();
    if (via != nullptr) CO_RETURN_IF_ERROR(co_await OpenTunnel(*via));
    if (reach == Reach::kBytes) co_return absl::OkStatus();
    // Bytes from before the handshake must not pass for the upstream's.
    peer->DropUnread();
    peer->ConnectTls(routing_.upstream_tls, upstream_.address.host);
    const auto handshake = [&] { return peer->Handshake(); };
    co_return co_await waiter_.Drive(*peer, Timeout::Total(TimeLeft()), handshake);
  }

  std::unique_ptr<Peer> peer;

 private:
  milliseconds TimeLeft() const {
    return std::chrono::ceil<milliseconds>(deadline_ - std::chrono::steady_clock::now());
  }

  // By where the connection really went, since any name may stand for loopback.
  bool LeadsBackHere(uint16_t port) const {
    const ProxyState& shared = waiter_.shared;
    if (port == shared.shielded_port) return http::IsLoopback(peer->socket().PeerAddress().host);
    return port == shared.options.listen.port &&
           http::Reaches(peer->socket().PeerAddress(), shared.options.listen);
  }

  Task<Endpoints> Resolve(const http::Address& address) {
    if (auto numeric = http::ResolveNumeric(address)) co_return *std::move(numeric);
    // A lookup cannot be stopped, so it may outlive the wait for it.
    struct Lookup {
      Waker* waker;
      std::optional<Endpoints> result;
      std::atomic<bool> abandoned;
    };
    const auto lookup = std::make_shared<Lookup>(&waiter_.waker);
    waiter_.shared.resolvers.Post([lookup, address, &loop = waiter_.loop] {
      if (lookup->abandoned) return;
      loop.Post([lookup, result = http::Resolve(address)] {
        lookup->result = result;
        if (!lookup->abandoned) lookup->waker->Wake();
      });
    });
    absl::Status status;
    while (status.ok() && !lookup->result) status = co_await waiter_.Sleep(deadline_);
    lookup->abandoned = true;
    CO_RETURN_IF_ERROR(Within("cannot look the name up", status));
    co_return *std::move(lookup->result);
  }

  Task<absl::Status> ConnectToAny(const std::vector<http::Endpoint>& endpoints) {
    absl::Status status;
    for (const http::Endpoint& endpoint : endpoints) {
      absl::StatusOr<http::Socket> socket = http::BeginConnect(endpoint);
      if (!socket.ok()) {
        // "Network is unreachable" for IPv6 says less than what an earlier address said.
        status.Update(socket.status());
        continue;
      }
      peer = std::make_unique<Peer>(waiter_.loop, waiter_.waker, *std::move(socket),
                                    http::Incoming::kResponseToHead);
      const milliseconds span = &endpoint == &endpoints.back()
                                    ? TimeLeft()
                                    : std::min(TimeLeft(), kDelayBeforeNextAddress);
      const auto connect = [&] { return peer->Connect(); };
      status = co_await waiter_.Drive(*peer, Timeout::Total(span), connect);
      if (status.ok() || absl::IsCancelled(status)) break;
    }
    co_return status;
  }

  Task<absl::Status> OpenTunnel(const http::Url& via) {
    const std::string head = ConnectHead(upstream_, via);
    std::string_view text = head;
    std::span pieces(&text, 1);
    const auto ask = [&] {
      const http::Flow flow = peer->Write(pieces);
      return flow == http::Flow::kDone ? peer->ReadHead() : flow;
    };
    CO_RETURN_IF_ERROR(co_await waiter_.Drive(*peer, Timeout::Total(TimeLeft()), ask));
    if (!http::Succeeded(peer->head().status)) {
      co_return absl::UnavailableError(
          fmt::format("the proxy refused the tunnel with status {}", peer->head().status));
    }
    co_return absl::OkStatus();
  }

  Waiter& waiter_;
  const Routing& routing_;
  const http::Url& upstream_;
  const Instant deadline_;
};

}  // namespace

Task<absl::StatusOr<std::unique_ptr<Peer>>> Dial(Waiter& waiter, const Routing& routing,
                                                 const http::Url& upstream, const http::Url* via,
                                                 Reach reach) {
  Dialer dialer(waiter, routing, upstream);
  absl::Status status = co_await dialer.Run(via, reach);
  if (absl::IsCancelled(status)) co_return status;
  if (!status.ok()) {
    co_return absl::UnavailableError(fmt::format(
        "cannot reach {}{}: {}{}", upstream.Authority(),
        via != nullptr ? " through the proxy " + via->address.ToString() : "", Message(status),
        absl::IsUnauthenticated(status) ? " (SECATEUR_CA_FILE adds a company's CA)" : ""));
  }
  ++waiter.shared.upstream_connections;
  co_return std::move(dialer.peer);
}

}  // namespace secateur::agent::proxy
