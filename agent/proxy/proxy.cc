#include "agent/proxy/proxy.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "agent/proxy/own_request.h"
#include "agent/proxy/shard.h"
#include "common/base/status.h"
#include "common/system/log.h"

namespace secateur::agent::proxy {
namespace {

constexpr std::chrono::milliseconds kAcceptRetry{50};
constexpr std::chrono::milliseconds kTrimInterval = std::chrono::seconds(2);
constexpr std::chrono::milliseconds kWarningInterval = std::chrono::minutes(1);

size_t LoopCount(int wanted) {
  return wanted > 0 ? wanted : std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
}

class ShardedProxy final : public Proxy {
 public:
  ShardedProxy(ProxyOptions options, Interceptor& interceptor, http::TlsContext client_tls,
               http::TlsContext upstream_tls, http::Socket socket)
      : loops_(LoopCount(options.threads)),
        shared_(std::move(options), interceptor, std::move(client_tls), std::move(upstream_tls)),
        socket_(std::move(socket)) {
    shared_.Configure(shared_.options.settings);
    for (Loop& loop : loops_) shards_.emplace_back(shared_, loop, [this] { Notify(); });
    loops_.front().Post([this] { AcceptClients(); });
  }

  ~ShardedProxy() override {
    shared_.stopping = true;
    while (!Drain(std::chrono::seconds(1))) {
    }
    for (Shard& shard : shards_) shard.Close();
    for (Loop& loop : loops_) loop.Finish();
    courier_loop_.Finish();
  }

  const http::Address& address() const override { return shared_.options.listen; }

  void Configure(ProxySettings settings) override { shared_.Configure(std::move(settings)); }
  void Renew() override { shared_.Renew(); }
  void ShieldPort(uint16_t port) override { shared_.shielded_port = port; }

  std::optional<WebProxyState> web_proxy() const override {
    if (!shared_.is_web_proxy) return std::nullopt;
    const std::shared_ptr<const Routing> routing = shared_.routing();
    const Authorities& authorities = routing->authorities;
    const absl::Time now = shared_.options.clock();
    WebProxyState state{.roots = authorities.Roots(now),
                        .roots_file = RootsFile(shared_.options.data_folder),
                        .refusals = shared_.refusals.List()};
    for (const auto& [name, url] : routing->upstreams) {
      const Authority* authority = authorities.For(url.address.host, now);
      if (!url.tls || authority == nullptr) continue;
      state.hosts.push_back({url.address, name});
      if (authority->known_time > now) state.hosts.back().tunnelled_until = authority->known_time;
    }
    const std::string_view id = authorities.NewestId();
    const std::string credentials = id.empty() ? "" : fmt::format("{}:{}@", kProxyUser, id);
    state.url = fmt::format("http://{}{}", credentials, address().ToString());
    if (const auto& via = routing->egress.https_proxy) state.company_proxy = via->address;
    return state;
  }

  absl::StatusOr<OwnAnswer> Send(const RequestHead& head, std::string_view body,
                                 std::chrono::milliseconds timeout) override {
    return SendOwnRequest(shared_, courier_loop_, head, body, timeout);
  }

  bool Drain(std::chrono::milliseconds timeout) override {
    shared_.draining = true;
    loops_.front().Post([this] {
      if (accept_waker_ != nullptr) accept_waker_->Wake();
    });
    for (Shard& shard : shards_) shard.WakeAll();
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout,
                             [this] { return !accepting_ && OpenConnections() == 0; });
  }

  ProxyCounters counters() const override {
    return {.open_connections = OpenConnections(),
            .running_requests = shared_.running_requests,
            .held_body_bytes = static_cast<int64_t>(shared_.bodies.held_bytes()),
            .requests = shared_.requests,
            .refused_requests = shared_.refused_requests,
            .upstream_connections = shared_.upstream_connections,
            .upstream_failures = shared_.upstream_failures};
  }

 private:
  Detached AcceptClients() {
    {
      Waker waker(loops_.front());
      Watch watch(loops_.front(), socket_.descriptor(), [&](Watch::Readiness) { waker.Wake(); });
      accept_waker_ = &waker;
      Instant next_trim = After(kTrimInterval);
      int idle_trims = 0;
      while (!shared_.draining) {
        const bool healthy = AcceptWaiting();
        if (healthy) watch.Arm(Watch::kReadable);
        // Two trims free every spare block, and then only a new caller can take one.
        const Instant next_work = idle_trims < 2 ? next_trim : After(std::chrono::hours(1));
        const Instant deadline = healthy ? next_work : After(kAcceptRetry);
        co_await waker.SleepUntil(deadline);
        if (std::chrono::steady_clock::now() < deadline) idle_trims = 0;
        if (std::chrono::steady_clock::now() >= next_trim) {
          shared_.bodies.Trim();
          idle_trims = OpenConnections() == 0 ? idle_trims + 1 : 0;
          next_trim = After(kTrimInterval);
        }
      }
      accept_waker_ = nullptr;
    }
    // Callers queued at an inherited socket are left to the next process; others would be reset.
    if (!shared_.options.inherited_socket) AcceptWaiting();
    socket_ = http::Socket();
    accepting_ = false;
    Notify();
  }

  // False if accepting fails just now. Callers then wait in the kernel's queue.
  bool AcceptWaiting() {
    while (true) {
      absl::StatusOr<std::optional<http::Socket>> accepted = http::Accept(socket_);
      if (!accepted.ok()) {
        if (std::chrono::steady_clock::now() >= next_warning_) {
          log::Warning("the proxy cannot accept a connection: {}", Message(accepted.status()));
          next_warning_ = After(kWarningInterval);
        }
        return false;
      }
      if (!accepted->has_value()) return true;
      std::ranges::min_element(shards_, {}, &Shard::connections)->Adopt(**std::move(accepted));
    }
  }

  int64_t OpenConnections() const {
    int64_t open = 0;
    for (const Shard& shard : shards_) open += shard.connections();
    return open;
  }

  void Notify() {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  // First, so that they outlive the workers that post to them.
  std::vector<Loop> loops_;
  Loop courier_loop_;
  ProxyState shared_;
  std::list<Shard> shards_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> accepting_ = true;
  // The first loop's alone.
  http::Socket socket_;
  Waker* accept_waker_ = nullptr;
  Instant next_warning_;
};

}  // namespace
}  // namespace secateur::agent::proxy

namespace secateur::agent {

absl::StatusOr<std::unique_ptr<Proxy>> Proxy::Start(ProxyOptions options,
                                                    Interceptor& interceptor) {
  http::AllowAllDescriptors();
  ASSIGN_OR_RETURN(http::Socket socket, http::Listen(options.listen, options.inherited_socket));
  options.listen = socket.LocalAddress();
  if (!http::IsLoopback(options.listen.host) && !options.tls && !options.plaintext) {
    return absl::FailedPreconditionError(fmt::format(
        "{} is not loopback, and requests carry API keys: give the agent a certificate, or "
        "--plaintext if the network is trusted",
        options.listen.host));
  }
  http::TlsContext client_tls;
  if (options.tls) {
    ASSIGN_OR_RETURN(client_tls, http::ServerTlsContext(*options.tls));
  }
  ASSIGN_OR_RETURN(http::TlsContext upstream_tls,
                   http::ClientTlsContext(options.egress.extra_roots));
  return std::make_unique<proxy::ShardedProxy>(std::move(options), interceptor,
                                               std::move(client_tls), std::move(upstream_tls),
                                               std::move(socket));
}

}  // namespace secateur::agent
