#include "demo/fleet/fleet.h"

#include "common/base/status.h"
#include "demo/fleet/sample.h"
#include "secateur/v1/admin_lists.pb.h"

namespace secateur::demo {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(60);

}  // namespace

absl::StatusOr<std::unique_ptr<Fleet>> Fleet::Start(const Join& join) {
  ASSIGN_OR_RETURN(TemporaryFolder folder, TemporaryFolder::Make("secateur-demo"));
  std::unique_ptr<Fleet> fleet(new Fleet(std::move(folder)));
  ASSIGN_OR_RETURN(fleet->stand_in_, standin::Server::Start(fleet->provider_));
  RETURN_IF_ERROR(sample::Seed(fleet->folder_.path()));
  ASSIGN_OR_RETURN(fleet->server_, server::Server::Start({.data_folder = fleet->folder_.path(),
                                                          .listen = "127.0.0.1:0",
                                                          .http_listen = "127.0.0.1:0",
                                                          .sample_data = true}));
  fleet->pulse_.emplace(fleet->server_->database());
  const rpc::Client admin(fleet->server_->admin());
  for (const v1::ListPatch& list : SampleLists()) {
    v1::SetListRequest request;
    *request.mutable_patch() = list;
    RETURN_IF_ERROR(admin.Call<v1::SetListResponse>(request).status());
  }
  for (const SampleHost& host : SampleHosts()) RETURN_IF_ERROR(fleet->AddAgent(host, join));
  return fleet;
}

absl::Status Fleet::AddAgent(const SampleHost& host, const Join& join) {
  agent::AgentOptions options{.data_folder = folder_.path() + "/" + host.name};
  options.proxy.listen.port = options.api_listen.port = 0;
  options.proxy.threads = 1;
  for (const auto& upstream : agent::BuiltInUpstreams()) {
    options.upstreams.push_back(upstream.first + "=" + stand_in_->url());
  }
  ASSIGN_OR_RETURN(options.join, join(*server_, options.data_folder, host.name,
                                      {{"env", "demo"}, {"team", host.team}}));
  ASSIGN_OR_RETURN(auto agent, agent::Agent::Start(std::move(options)));
  return agents_.emplace_back(std::move(agent))->uplink()->WaitForConfig(kTimeout);
}

absl::Status Fleet::Play() {
  auto agent = agents_.begin();
  for (const SampleHost& host : SampleHosts()) {
    const standin::Transport through_agent =
        standin::OverHttp(fmt::format("{}/{}", (*agent)->proxy_url(), UpstreamOf(host.api)));
    RETURN_IF_ERROR(PlayConversations(host, through_agent));
    RETURN_IF_ERROR(PlayConversations(
        host, [this](const standin::Request& request) { return unpruned_.Handle(request); }));
    RETURN_IF_ERROR((*agent++)->Flush(kTimeout));
  }
  return absl::OkStatus();
}

int64_t Fleet::BilledMicros() const { return provider_.GetBill().Micros(); }

int64_t Fleet::UnprunedMicros() const { return unpruned_.GetBill().Micros(); }

}  // namespace secateur::demo
