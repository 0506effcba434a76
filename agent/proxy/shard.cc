#include "agent/proxy/shard.h"

#include <vector>

#include "agent/proxy/connect.h"
#include "agent/proxy/relay.h"

namespace secateur::agent::proxy {
namespace {

using http::Flow;

// While draining, for a connection that has only just been made.
constexpr std::chrono::milliseconds kFirstRequestGrace = std::chrono::seconds(1);
constexpr std::chrono::milliseconds kLinger = std::chrono::seconds(2);

// Returns whether the first byte of a request has come.
Task<bool> AwaitRequest(Client& client, Instant connected) {
  Peer& peer = client.peer;
  const Instant idle_until = After(client.limits().client_idle);
  while (peer.unread().empty()) {
    const bool draining = client.shared.draining;
    if (draining) peer.MarkReadable();
    const Flow flow = peer.Fill();
    if (flow != Flow::kBlocked) co_return flow == Flow::kDone;
    const Instant deadline = draining ? connected + kFirstRequestGrace : idle_until;
    if (client.shared.stopping || std::chrono::steady_clock::now() >= deadline) co_return false;
    peer.Arm();
    co_await client.waker.SleepUntil(deadline);
  }
  co_return true;
}

// Closing with input unread would reset the connection, and could lose the answer.
Task<absl::Status> Linger(Client& client) {
  const Instant deadline = After(kLinger);
  const auto discard = [&] {
    client.peer.DropUnread();
    const Flow flow = client.peer.Fill();
    return flow == Flow::kDone && std::chrono::steady_clock::now() < deadline ? Flow::kMore : flow;
  };
  co_return co_await client.Drive(Timeout::Total(kLinger), discard);
}

Task<absl::Status> Converse(Client& client) {
  Instant connected = std::chrono::steady_clock::now();
  if (client.shared.client_tls) {
    client.peer.AcceptTls(client.shared.client_tls);
    const auto handshake = [&] { return client.peer.Handshake(); };
    CO_RETURN_IF_ERROR(co_await client.Drive(Timeout::Total(client.limits().connect), handshake));
  }
  while (true) {
    const bool asked = co_await AwaitRequest(client, std::exchange(connected, Instant()));
    if (!asked) break;
    client.peer.Expect(http::Incoming::kRequest);
    Afterwards afterwards = co_await RelayRequest(client);
    if (afterwards == Afterwards::kConnect) {
      afterwards = co_await AnswerConnect(client);
      connected = std::chrono::steady_clock::now();
    }
    if (afterwards == Afterwards::kAbort) co_return absl::CancelledError();
    if (afterwards == Afterwards::kClose) {
      client.peer.EndOutput();
      if (client.peer.done() && client.peer.unread().empty()) co_return absl::OkStatus();
      co_return co_await Linger(client);
    }
  }
  client.peer.EndOutput();
  co_return absl::OkStatus();
}

}  // namespace

Shard::Shard(ProxyState& shared, Loop& loop, std::function<void()> on_close)
    : shared_(shared), loop_(loop), on_close_(std::move(on_close)) {
  loop_.Post([this] { pool_.emplace(loop_, shared_.options.limits.upstream_idle).Tend(); });
}

void Shard::Adopt(http::Socket socket) {
  ++connections_;
  loop_.Post([this, owned = std::make_shared<http::Socket>(std::move(socket))] {
    Serve(std::move(*owned));
  });
}

void Shard::WakeAll() {
  loop_.Post([this] {
    // A client that is woken may end, and leave the set.
    for (Client* client : std::vector(clients_.begin(), clients_.end())) client->waker.Wake();
  });
}

void Shard::Close() {
  loop_.Post([this] {
    pool_->Close();
    pool_.reset();
  });
}

Detached Shard::Serve(http::Socket socket) {
  {
    Client client(shared_, loop_, *pool_, std::move(socket));
    clients_.insert(&client);
    const absl::Status ending = co_await Converse(client);
    ending.IgnoreError();  // However it went, there is nobody left to tell.
    clients_.erase(&client);
  }
  --connections_;
  on_close_();
}

}  // namespace secateur::agent::proxy
