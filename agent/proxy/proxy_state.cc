#include "agent/proxy/proxy_state.h"

#include <set>
#include <string>
#include <utility>

#include "common/base/status.h"
#include "common/system/log.h"

namespace secateur::agent::proxy {
namespace {

constexpr absl::Duration kRenewalInterval = absl::Minutes(10);

std::set<std::string> HttpsHosts(const Upstreams& upstreams) {
  std::set<std::string> hosts;
  for (const auto& [name, url] : upstreams) {
    if (url.tls) hosts.insert(url.address.host);
  }
  return hosts;
}

}  // namespace

ProxyState::ProxyState(ProxyOptions proxy_options, Interceptor& pipeline,
                       http::TlsContext client_side, http::TlsContext upstream_side)
    : options(std::move(proxy_options)),
      on_loopback(http::IsLoopback(options.listen.host)),
      is_web_proxy(on_loopback && !options.tls),
      interceptor(pipeline),
      client_tls(std::move(client_side)),
      bodies(options.limits.body_budget_bytes, options.limits.edit_bytes),
      routing_(std::make_shared<const Routing>(
          Routing{.egress = options.egress,
                  .upstream_tls = std::move(upstream_side),
                  .authorities = Authorities::Load(is_web_proxy ? options.data_folder : "")})) {}

std::shared_ptr<const Routing> ProxyState::routing() const {
  const std::lock_guard lock(mutex_);
  return routing_;
}

void ProxyState::Configure(ProxySettings settings) {
  const std::lock_guard lock(changing_);
  Routing next = *routing();
  next.upstreams = std::move(settings.upstreams);
  auto processes = std::exchange(next.credential_processes, {});
  for (const auto& [name, command] : settings.credential_processes) {
    const std::shared_ptr<CredentialProcess>& running = processes[name];
    next.credential_processes[name] = running != nullptr && running->command() == command
                                          ? running
                                          : std::make_shared<CredentialProcess>(command);
  }
  const Egress before =
      std::exchange(next.egress, settings.egress.Overriding(options.egress, options.listen));
  if (next.egress.extra_roots != before.extra_roots) {
    absl::StatusOr<http::TlsContext> tls = http::ClientTlsContext(next.egress.extra_roots);
    if (!tls.ok()) log::Error("proxy.ca_file: {}", Message(tls.status()));
    next.upstream_tls = tls.value_or(next.upstream_tls);
  }
  RenewAndPublish(std::move(next));
}

void ProxyState::Renew() {
  const std::lock_guard lock(changing_);
  if (absl::AbsDuration(options.clock() - renewed_) >= kRenewalInterval) {
    RenewAndPublish(*routing());
  }
}

void ProxyState::RenewAndPublish(Routing next) {
  renewed_ = options.clock();
  if (const absl::Status made = next.authorities.Cover(HttpsHosts(next.upstreams), renewed_);
      !made.ok()) {
    log::Error(
        "cannot make a certificate for an upstream, so its traffic passes unpruned and unmetered: "
        "{}",
        Message(made));
  }
  auto published = std::make_shared<const Routing>(std::move(next));
  const std::lock_guard lock(mutex_);
  routing_.swap(published);
}

absl::Status ProxyState::CheckWebProxy() const {
  if (is_web_proxy) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "the agent is a web proxy only on loopback and without --tls-cert; make it the client's "
      "base URL");
}

}  // namespace secateur::agent::proxy
