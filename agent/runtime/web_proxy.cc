#include "agent/runtime/web_proxy.h"

#include <optional>
#include <string>

#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {

ProxySettings ProxySettingsOf(const Configuration::Snapshot& now) {
  const CompanyProxy& company = now.sources.file.proxy;
  ProxySettings settings{
      .upstreams = now.upstreams,
      .egress = {
          .https_proxy = company.https, .http_proxy = company.http, .no_proxy = company.no_proxy}};
  if (!company.ca_file.empty()) {
    const absl::StatusOr<std::string> roots = ReadFile(company.ca_file);
    if (!roots.ok()) log::Warning("proxy.ca_file: {}", Message(roots.status()));
    settings.egress.extra_roots = roots.value_or("");
  }
  for (const HostUpstream& upstream : now.sources.file.upstreams) {
    if (upstream.credential_process.empty()) continue;
    settings.credential_processes[upstream.name] = upstream.credential_process;
  }
  return settings;
}

void Describe(const Proxy& proxy, v1::AgentState& state) {
  const std::optional<WebProxyState> now = proxy.web_proxy();
  if (!now) return;
  v1::WebProxy& described = *state.mutable_web_proxy();
  described.set_url(now->url);
  described.set_ca_file(now->roots_file);
  if (now->company_proxy) described.set_company_proxy(now->company_proxy->ToString());
  for (const WebProxyState::Host& each : now->hosts) {
    v1::WebProxy::Host& host = *described.add_hosts();
    host.set_address(each.address.ToString());
    host.set_upstream(each.upstream);
    if (each.tunnelled_until)
      *host.mutable_tunnel_end_time() = rpc::ToTimestamp(*each.tunnelled_until);
  }
  for (const Refusal& each : now->refusals) {
    v1::WebProxy::Refusal& refusal = *described.add_refusals();
    refusal.set_address(each.address.ToString());
    refusal.set_client(each.client);
    refusal.set_count(each.count);
    *refusal.mutable_last_time() = rpc::ToTimestamp(each.last_time);
  }
}

void AddRootsRoute(http::Routes& routes, const Proxy& proxy) {
  routes.Add("GET", "/v1/ca.pem", [&proxy](const http::Request&) {
    const std::optional<WebProxyState> now = proxy.web_proxy();
    if (!now) return http::TextResponse(404, "this agent does not act as a web proxy\n");
    return http::Response{.headers = {{"Content-Type", "application/x-pem-file"}},
                          .body = now->roots};
  });
}

}  // namespace secateur::agent
