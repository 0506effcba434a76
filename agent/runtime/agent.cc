#include "agent/runtime/agent.h"

#include <filesystem>
#include <set>

#include <unistd.h>

#include "agent/accounting/account.h"
#include "agent/api/routes.h"
#include "agent/pipeline/pipeline.h"
#include "agent/proxy/proxy.h"
#include "agent/runtime/own_state.h"
#include "agent/runtime/state.h"
#include "agent/runtime/storage.h"
#include "agent/runtime/web_proxy.h"
#include "common/base/status.h"
#include "common/http/listener.h"
#include "common/http/socket.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kPollInterval = absl::Milliseconds(200);
constexpr absl::Duration kLastFlush = absl::Seconds(5);
// A person is waiting.
constexpr absl::Duration kAskedFlush = absl::Seconds(1);
// A conversation that has been idle for longer is not counted as running.
constexpr absl::Duration kRunning = absl::Hours(24);

class RunningAgent : public Agent {
 public:
  RunningAgent(AgentOptions options, Storage storage)
      : options_(std::move(options)),
        storage_(std::move(storage)),
        account_(Account::Start(*storage_.database, options_.clock, Outbox())),
        pipeline_(*storage_.pins, *account_, options_.clock),
        configuration_(
            options_.data_folder, options_.config_file,
            {.upstream_flags = options_.upstreams, .pool = options_.pool},
            [this](const auto& now, Settings settings) { Apply(now, std::move(settings)); }) {}

  ~RunningAgent() override {
    poller_.reset();
    api_.reset();
    TakeProxy().reset();
    if (const absl::Status sent = RunningAgent::Flush(kLastFlush); !sent.ok()) {
      log::Warning("not all figures have been delivered: {}", Message(sent));
    }
    uplink_.reset();
  }

  absl::Status Start() {
    RETURN_IF_ERROR(configuration_.Load());
    if (options_.join) {
      ASSIGN_OR_RETURN(uplink_, Uplink::Start(*options_.join, options_.data_folder,
                                              *storage_.database, Hooks(), options_.clock));
    }
    options_.proxy.settings = ProxySettingsOf(configuration_.snapshot());
    options_.proxy.data_folder = options_.data_folder;
    ASSIGN_OR_RETURN(std::unique_ptr<Proxy> proxy, Proxy::Start(options_.proxy, pipeline_));
    {
      const std::lock_guard lock(proxy_mutex_);
      proxy_ = std::move(proxy);
    }
    // Which routes it may serve depends on where it really listens.
    if (const std::optional<int> inherited = options_.inherited_api_socket) {
      options_.api_listen = http::Socket(dup(*inherited)).LocalAddress();
    }
    proxy_->ShieldPort(options_.api_listen.port);
    auto api = http::Listener::Start(
        {.address = options_.api_listen, .inherited_socket = options_.inherited_api_socket},
        ApiRoutes());
    RETURN_IF_ERROR(Within("--api-listen", api.status()));
    api_ = *std::move(api);
    proxy_->ShieldPort(api_->address().port);
    poller_.emplace([this] {
      storage_.Mend();
      configuration_.Poll();
      LogStaleNames();
      proxy_->Renew();
      return kPollInterval;
    });
    return absl::OkStatus();
  }

  std::string proxy_url() const override {
    return (options_.proxy.tls ? "https://" : "http://") + proxy_->address().ToString();
  }
  std::string api_url() const override { return "http://" + api_->address().ToString(); }

  std::vector<std::string> upstream_names() const override {
    std::vector<std::string> names;
    for (const auto& [name, url] : configuration_.snapshot().upstreams) names.push_back(name);
    return names;
  }

  Uplink* uplink() override { return uplink_.get(); }

  absl::Status Flush(absl::Duration timeout) override {
    RETURN_IF_ERROR(account_->Commit());
    return uplink_ == nullptr ? absl::OkStatus() : uplink_->Flush(timeout);
  }

  bool Drain(absl::Duration timeout) override {
    return proxy_->Drain(absl::ToChronoMilliseconds(timeout));
  }

 private:
  ReportSink Outbox() {
    if (!options_.join) return nullptr;
    return [this](sql::Connection& connection, const v1::Report& report) {
      return uplink_ == nullptr ? absl::UnavailableError("the agent has stopped")
                                : uplink_->Report(connection, report);
    };
  }

  UplinkHooks Hooks() {
    return {
        .apply =
            [this](const v1::Config& config) {
              RETURN_IF_ERROR(configuration_.SetFleet(config));
              account_->SetFleetPricing(config.pricing());
              return absl::OkStatus();
            },
        .facts = [this] { return Facts(); },
    };
  }

  HostFacts Facts() const {
    const Configuration::Snapshot now = configuration_.snapshot();
    HostFacts facts{CountBound(), now.file_error, OverridesOf(now.sources)};
    // Elsewhere there is no web proxy, and a base URL is the only way in.
    if (facts.trouble.empty() && http::IsLoopback(options_.proxy.listen.host) &&
        !options_.proxy.tls) {
      facts.trouble = BaseUrlTrouble(pipeline_.census());
    }
    return facts;
  }

  void Apply(const Configuration::Snapshot& now, Settings settings) {
    pipeline_.Configure(std::move(settings));
    account_->SetHostPricing(now.sources.file.pricing);
    const std::lock_guard lock(proxy_mutex_);
    if (proxy_ != nullptr) proxy_->Configure(ProxySettingsOf(now));
  }

  std::unique_ptr<Proxy> TakeProxy() {
    const std::lock_guard lock(proxy_mutex_);
    return std::move(proxy_);
  }

  http::Routes ApiRoutes() {
    http::Routes routes;
    AddMetricsRoute(routes, *account_);
    // The rest tells of other people's work and has no authentication.
    if (http::IsLoopback(proxy_->address().host) && http::IsLoopback(options_.api_listen.host)) {
      AddAccountRoutes(routes, *account_);
      AddRootsRoute(routes, *proxy_);
      AddStateRoutes(routes, configuration_, pipeline_.census(), [this] { return State(); });
      AddOwnStateRoutes(routes, configuration_, [this] { return State(); });
      routes.Add("POST", "/v1/flush", [this](const http::Request&) {
        const absl::Status sent = Flush(kAskedFlush);
        return http::TextResponse(sent.ok() ? 200 : 503, std::string(Message(sent)));
      });
    }
    return routes;
  }

  int64_t CountBound() const { return storage_.pins->CountBound(options_.clock() - kRunning); }

  v1::AgentState State() const {
    v1::AgentState state;
    state.set_proxy_url(proxy_url());
    state.set_data_folder(std::filesystem::absolute(options_.data_folder));
    state.set_bound_conversations(CountBound());
    Describe(configuration_, pipeline_.census(), state);
    DescribeDeferral(pipeline_.rulebook()->settings().policy, state);
    Describe(*proxy_, state);
    if (uplink_ != nullptr)
      Describe(options_.join->server, uplink_->state(), *state.mutable_link());
    return state;
  }

  void LogStaleNames() {
    std::pair seen(pipeline_.rulebook(), pipeline_.census().NameCount());
    if (std::exchange(stale_checked_, seen) == seen) return;
    for (const auto& [list, name, nearest] :
         pipeline_.census().Stale(seen.first->settings().policy.current())) {
      if (!stale_logged_.insert(name).second) continue;
      log::Warning("list {} removes {}, which no request has offered so far{}", list, name,
                   nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest));
    }
  }

  AgentOptions options_;
  Storage storage_;
  std::unique_ptr<Uplink> uplink_;
  const std::unique_ptr<Account> account_;
  Pipeline pipeline_;
  Configuration configuration_;
  // Against the uplink's thread, which runs before there is a proxy and after it has gone.
  std::mutex proxy_mutex_;
  std::unique_ptr<Proxy> proxy_;
  std::unique_ptr<http::Listener> api_;

  std::pair<std::shared_ptr<const Rulebook>, size_t> stale_checked_;
  std::set<std::string> stale_logged_;
  std::optional<Worker> poller_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Agent>> Agent::Start(AgentOptions options) {
  ASSIGN_OR_RETURN(Storage storage, Storage::Open(options.data_folder, options.clock));
  auto agent = std::make_unique<RunningAgent>(std::move(options), std::move(storage));
  RETURN_IF_ERROR(agent->Start());
  return agent;
}

}  // namespace secateur::agent
