#include "server/rpc/acceptor.h"

#include <algorithm>
#include <cerrno>
#include <vector>

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>

#include "common/base/status.h"
#include "common/http/message/url.h"
#include "common/system/platform.h"

namespace secateur::server {
namespace {

constexpr int kMillisecondsBetweenChecks = 10;
constexpr absl::Duration kAfterFailure = absl::Milliseconds(100);

// As gRPC would: either wildcard stands for both kinds of address, where the system has both.
absl::StatusOr<http::Socket> Bind(const http::Address& address) {
  if (address.host != "0.0.0.0" && address.host != "::") return http::Listen(address);
  if (absl::StatusOr<http::Socket> both = http::Listen({"::", address.port}); both.ok()) {
    int only_v6 = 0;
    socklen_t size = sizeof(only_v6);
    getsockopt(both->descriptor(), IPPROTO_IPV6, IPV6_V6ONLY, &only_v6, &size);
    if (only_v6 == 0 || address.host == "::") return both;
  }
  return http::Listen({"0.0.0.0", address.port});
}

// gRPC and the system differ in how they write an IPv4 caller of an IPv6 socket, and a zone.
std::string KeyOf(http::Address peer) {
  constexpr std::string_view kMapped = "::ffff:";
  if (peer.host.starts_with(kMapped)) peer.host.erase(0, kMapped.size());
  peer.host.erase(std::min(peer.host.find('%'), peer.host.size()));
  return peer.ToString();
}

void Cut(const http::Socket& socket) {
  socket.ResetOnClose();
  shutdown(socket.descriptor(), SHUT_RDWR);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Listen(const http::Address& address) {
  std::unique_ptr<Acceptor> acceptor(new Acceptor());
  if (!acceptor->stop_.ok()) return http::SystemError(errno);
  ASSIGN_OR_RETURN(acceptor->listening_, Bind(address));
  return acceptor;
}

Acceptor::~Acceptor() { Stop(); }

void Acceptor::Start(Serve serve) {
  worker_.Start([this, serve = std::move(serve)] { return Step(serve); });
}

void Acceptor::Stop() {
  stop_.Raise();
  worker_.Stop();
  listening_ = http::Socket();
}

void Acceptor::Trust(std::string_view peer) {
  // Such as ipv4:10.0.0.1:5000 or ipv6:%5B::1%5D:5000.
  const absl::StatusOr<http::Address> address =
      http::ParseAddress(http::PercentDecode(peer.substr(peer.find(':') + 1)));
  if (!address.ok()) return;
  const std::lock_guard lock(mutex_);
  if (const auto found = unproven_.find(KeyOf(*address)); found != unproven_.end()) {
    found->second.trusted = true;
  }
}

bool Acceptor::MakeRoom() {
  if (unproven_.size() < kMaxUnproven) return true;
  const auto oldest =
      std::ranges::min_element(unproven_, {}, [](const auto& entry) { return entry.second.since; });
  if (SteadyNow() - oldest->second.since < kGrace) return false;
  if (!oldest->second.trusted) Cut(oldest->second.socket);
  unproven_.erase(oldest);
  return true;
}

absl::Duration Acceptor::Step(const Serve& serve) {
  std::unique_lock lock(mutex_);
  std::vector<pollfd> watched = {{stop_.descriptor(), POLLIN, 0},
                                 {MakeRoom() ? listening_.descriptor() : -1, POLLIN, 0}};
  for (const auto& [key, each] : unproven_) watched.push_back({each.socket.descriptor(), 0, 0});
  lock.unlock();
  poll(watched.data(), watched.size(), watched.size() > 2 ? kMillisecondsBetweenChecks : -1);
  if (watched[0].revents != 0) return absl::InfiniteDuration();

  lock.lock();
  auto polled = watched.begin() + 2;
  for (auto each = unproven_.begin(); each != unproven_.end(); ++polled) {
    const Unproven& connection = each->second;
    const bool floods =
        !connection.trusted && platform::ReceivedBytes(polled->fd) > kMaxUnprovenBytes;
    if (floods) Cut(connection.socket);
    const bool is_over = connection.trusted || floods || polled->revents != 0;
    each = is_over ? unproven_.erase(each) : std::next(each);
  }
  while (watched[1].revents != 0 && unproven_.size() < kMaxUnproven) {
    absl::StatusOr<std::optional<http::Socket>> accepted = http::Accept(listening_);
    if (!accepted.ok()) return kAfterFailure;
    if (!accepted->has_value()) break;
    http::Socket& socket = **accepted;
    const int served = fcntl(socket.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (served < 0) return kAfterFailure;
    const std::string key = KeyOf(socket.PeerAddress());
    unproven_[key] = {.socket = std::move(socket), .since = SteadyNow()};
    lock.unlock();
    serve(served);
    lock.lock();
  }
  return absl::ZeroDuration();
}

}  // namespace secateur::server
