#include "agent/proxy/dial.h"

#include <algorithm>

#include "agent/proxy/rewrite.h"
#include "common/base/status.h"

namespace secateur::agent::proxy {
namespace {

using Endpoints = absl::StatusOr<std::vector<http::Endpoint>>;
using std::chrono::milliseconds;

// An address that stays silent, as a broken IPv6 route does, must leave time for the next.
constexpr milliseconds kDelayBeforeNextAddress = std::chrono::seconds(2);

class Dialer {
 public:
  Dialer(Client& client, const http::Url& upstream)
      : client_(client), upstream_(upstream), deadline_(After(client.limits().connect)) {}

  Task<absl::Status> Run(const http::Url* via) {
    const http::Url& next_hop = via != nullptr ? *via : upstream_;
    const Endpoints endpoints = co_await Resolve(next_hop.address);
    CO_RETURN_IF_ERROR(endpoints.status());
    CO_RETURN_IF_ERROR(co_await ConnectToAny(*endpoints));
    if (!upstream_.tls) co_return absl::OkStatus();
    if (via != nullptr) CO_RETURN_IF_ERROR(co_await OpenTunnel(*via));
    peer->ConnectTls(client_.shared.upstream_tls, upstream_.address.host);
    const auto handshake = [&] { return peer->Handshake(); };
    co_return co_await client_.Drive(*peer, Timeout::Total(TimeLeft()), handshake);
  }

  std::unique_ptr<Peer> peer;

 private:
  milliseconds TimeLeft() const {
    return std::chrono::ceil<milliseconds>(deadline_ - std::chrono::steady_clock::now());
  }

  Task<Endpoints> Resolve(const http::Address& address) {
    if (auto numeric = http::ResolveNumeric(address)) co_return *std::move(numeric);
    // A lookup cannot be stopped, so it may outlive the wait for it.
    struct Lookup {
      Waker* waker;
      std::optional<Endpoints> result;
      std::atomic<bool> abandoned;
    };
    const auto lookup = std::make_shared<Lookup>(&client_.waker);
    client_.shared.resolvers.Post([lookup, address, &loop = client_.loop] {
      if (lookup->abandoned) return;
      loop.Post([lookup, result = http::Resolve(address)] {
        lookup->result = result;
        if (!lookup->abandoned) lookup->waker->Wake();
      });
    });
    absl::Status status;
    while (status.ok() && !lookup->result) status = co_await client_.Sleep(deadline_);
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
      peer = std::make_unique<Peer>(client_.loop, client_.waker, *std::move(socket),
                                    http::Incoming::kResponseToHead);
      const milliseconds span = &endpoint == &endpoints.back()
                                    ? TimeLeft()
                                    : std::min(TimeLeft(), kDelayBeforeNextAddress);
      const auto connect = [&] { return peer->Connect(); };
      status = co_await client_.Drive(*peer, Timeout::Total(span), connect);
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
    CO_RETURN_IF_ERROR(co_await client_.Drive(*peer, Timeout::Total(TimeLeft()), ask));
    if (peer->head().status / 100 != 2) {
      co_return absl::UnavailableError(
          fmt::format("the proxy refused the tunnel with status {}", peer->head().status));
    }
    // Bytes from before the handshake must not pass for the upstream's.
    peer->DropUnread();
    co_return absl::OkStatus();
  }

  Client& client_;
  const http::Url& upstream_;
  const Instant deadline_;
};

}  // namespace

Task<absl::StatusOr<std::unique_ptr<Peer>>> Dial(Client& client, const http::Url& upstream) {
  const http::Url* via = client.shared.options.egress.ProxyFor(upstream);
  Dialer dialer(client, upstream);
  absl::Status status = co_await dialer.Run(via);
  if (absl::IsCancelled(status)) co_return status;
  if (!status.ok()) {
    co_return absl::UnavailableError(fmt::format(
        "cannot reach {}{}: {}{}", upstream.Authority(),
        via != nullptr ? " through the proxy " + via->address.ToString() : "", Message(status),
        absl::IsUnauthenticated(status) ? " (SECATEUR_CA_FILE adds a company's CA)" : ""));
  }
  ++client.shared.upstream_connections;
  co_return std::move(dialer.peer);
}

}  // namespace secateur::agent::proxy
