#include "agent/proxy/connect.h"

#include <string>

#include <absl/strings/escaping.h>

#include "agent/proxy/client_hello.h"
#include "agent/proxy/dial.h"
#include "agent/proxy/own_answer.h"
#include "agent/proxy/route.h"
#include "agent/proxy/tunnel.h"
#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::agent::proxy {
namespace {

// Some clients check a certificate only after the handshake, and then close at once.
constexpr std::chrono::milliseconds kTimeToRefuse = std::chrono::seconds(1);

// What a CONNECT says of its sender.
struct Sender {
  // From its proxy URL, unless that is the one that all are given.
  std::string user;
  std::string name;
  std::string newest_authority;
};

Sender SenderOf(const http::Head& head) {
  constexpr std::string_view kBasic = "basic ";
  Sender sender{.name = std::string(head.Find("user-agent"))};
  const std::string_view header = head.Find("proxy-authorization");
  std::string credentials;
  if (!EqualsIgnoringCase(header.substr(0, kBasic.size()), kBasic) ||
      !absl::Base64Unescape(std::string(header.substr(kBasic.size())), &credentials)) {
    return sender;
  }
  const std::string user = credentials.substr(0, credentials.find(':'));
  if (user != kProxyUser) sender.user = user;
  // `run` adds a process id after a dot.
  if (!sender.user.empty()) sender.name = sender.user.substr(0, sender.user.find('.'));
  sender.newest_authority = credentials.substr(credentials.find(':') + 1);
  return sender;
}

absl::StatusOr<http::Address> Admit(const Client& client) {
  RETURN_IF_ERROR(client.shared.CheckWebProxy());
  if (client.origin) return Invalid("a CONNECT cannot follow another");
  if (!client.peer.done()) return Invalid("a CONNECT has no body");
  return ParseConnectTarget(client.peer.head().target);
}

Task<Afterwards> Accept(Client& client) {
  std::string_view established = "HTTP/1.1 200 Connection established\r\n\r\n";
  const absl::Status sent = co_await client.Send(std::span(&established, 1));
  co_return sent.ok() ? Afterwards::kKeep : Afterwards::kAbort;
}

// `accepted` says that the client has had its 200, and can no longer be told of a failure.
Task<Afterwards> OpenTunnel(Client& client, const Routing& routing, const http::Address& address,
                            bool accepted = false) {
  // Whatever it carries, it takes the company's proxy for https, as the client would have.
  const http::Url url{.tls = true, .address = address};
  const auto far_end =
      co_await Dial(client, routing, url, routing.egress.ProxyFor(url), Reach::kBytes);
  if (!accepted) {
    const RequestHead none;
    if (!far_end.ok()) co_return co_await Refuse(client, none, far_end.status());
    const Afterwards afterwards = co_await Accept(client);
    if (afterwards != Afterwards::kKeep) co_return afterwards;
  }
  if (far_end.ok()) {
    const absl::Status ending = co_await Tunnel(client, **far_end);
    ending.IgnoreError();  // Both ends see it as their connection closing.
  }
  co_return Afterwards::kAbort;
}

// Waits for the client's first bytes, and leaves them unread.
Task<Opening> AwaitOpening(Client& client) {
  Opening opening = Opening::kIncomplete;
  const auto judge = [&] {
    opening = JudgeOpening(client.peer.unread());
    if (opening != Opening::kIncomplete) return http::Flow::kDone;
    const http::Flow flow = client.peer.Fill();
    if (flow == http::Flow::kDone) return http::Flow::kMore;
    if (flow != http::Flow::kMore) return flow;
    opening = Opening::kReadable;  // It fills the buffer.
    return http::Flow::kDone;
  };
  const absl::Status read = co_await client.Drive(Timeout::Total(client.limits().connect), judge);
  co_return read.ok() ? opening : Opening::kIncomplete;
}

Task<Afterwards> EndTls(Client& client, const Authority& authority, const Sender& sender) {
  Peer& peer = client.peer;
  peer.SwitchToTls(authority.server_tls);
  const auto handshake = [&] { return peer.Handshake(); };
  const absl::Status shaken =
      co_await client.Drive(Timeout::Total(client.limits().connect), handshake);
  Refusals& refusals = client.shared.refusals;
  const absl::Time now = client.shared.options.clock();
  if (shaken.ok()) {
    const auto read = [&] { return peer.Fill(); };
    const absl::Status asked = co_await client.Drive(Timeout::Total(kTimeToRefuse), read);
    if (asked.ok() && !sender.user.empty()) refusals.NoteTrust(sender.user, now);
    if (asked.ok() || peer.error().ok()) co_return Afterwards::kKeep;
  }
  if (peer.tls_failed() || (!peer.error().ok() && !refusals.TrustedLately(sender.user, now))) {
    refusals.Count(client.origin->address, sender.name, now);
  }
  co_return Afterwards::kAbort;
}

}  // namespace

Task<Afterwards> AnswerConnect(Client& client) {
  const absl::StatusOr<http::Address> address = Admit(client);
  if (!address.ok()) {
    const RequestHead none;
    co_return co_await Refuse(client, none, address.status());
  }
  // Some clients send plain HTTP through CONNECT too, also what is meant for the agent itself.
  if (http::Reaches(*address, client.shared.options.listen)) co_return co_await Accept(client);

  const std::shared_ptr<const Routing> routing = client.shared.routing();
  const auto* upstream = UpstreamAt(*address, "", routing->upstreams);
  if (upstream == nullptr) co_return co_await OpenTunnel(client, *routing, *address);
  const http::Url origin{.tls = upstream->second.tls, .address = *address};
  const Sender sender = SenderOf(client.peer.head());
  client.proxy_user = sender.user;
  if (!origin.tls) {
    client.origin = origin;
    co_return co_await Accept(client);
  }

  const absl::Time now = client.shared.options.clock();
  const Authority* authority = routing->authorities.For(address->host, now);
  if (authority == nullptr ||
      !routing->authorities.ClientKnows(*authority, sender.newest_authority, now)) {
    co_return co_await OpenTunnel(client, *routing, *address);
  }
  const Afterwards accepted = co_await Accept(client);
  if (accepted != Afterwards::kKeep) co_return accepted;
  const Opening opening = co_await AwaitOpening(client);
  if (opening == Opening::kIncomplete) co_return Afterwards::kAbort;
  if (opening == Opening::kUnreadable) {
    co_return co_await OpenTunnel(client, *routing, *address, /*accepted=*/true);
  }
  client.origin = origin;
  co_return co_await EndTls(client, *authority, sender);
}

}  // namespace secateur::agent::proxy
