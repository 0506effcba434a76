#include "agent/runtime/agent.h"

#include <atomic>
#include <filesystem>
#include <functional>
#include <set>

#include <unistd.h>

#include "agent/accounting/account.h"
#include "agent/api/access.h"
#include "agent/api/routes.h"
#include "agent/pipeline/pipeline.h"
#include "agent/proxy/proxy.h"
#include "agent/runtime/own_state.h"
#include "agent/runtime/state.h"
#include "agent/runtime/storage.h"
#include "agent/runtime/web_proxy.h"
#include "agent/storage/gaps.h"
#include "agent/uplink/outbox.h"
#include "common/base/status.h"
#include "common/http/listener.h"
#include "common/http/socket.h"
#include "common/pki/secrets.h"
#include "common/system/folder_watch.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kPollInterval = absl::Seconds(5);
constexpr absl::Duration kPruneInterval = absl::Hours(1);
constexpr size_t kMaxApiBodyBytes = 64 << 10;
// Half of what the service units allow for a stop.
constexpr absl::Duration kLongestWaitForLull = absl::Minutes(5);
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
        outbox_(OpenOutbox()),
        account_(
            Account::Start(*storage_.database, options_.clock, Sink(), storage_.retention_time)),
        pipeline_(*storage_.pins, *account_, options_.clock),
        configuration_(
            options_.data_folder, options_.config_file,
            {.upstream_flags = options_.upstreams, .pool = options_.pool},
            [this](const auto& now, Settings settings) { Apply(now, std::move(settings)); }) {}

  ~RunningAgent() override { RunningAgent::Stop().IgnoreError(); }

  absl::Status Stop() override {
    if (std::exchange(stopped_, true)) return absl::OkStatus();
    // From here a successor waits for the folder, in place of giving up.
    if (storage_.lock) storage_.lock->SuccessorWaits();
    StopTending();
    account_->StopPings();
    TakeProxy().reset();
    absl::Status stored = account_->Commit();
    // Another program may have the database for a moment.
    if (absl::IsUnavailable(stored)) stored = account_->Commit();
    if (uplink_ != nullptr && stored.ok()) {
      Warn(Within("not all figures have been delivered", uplink_->Flush(kLastFlush)));
    }
    uplink_.reset();
    if (stored.ok()) {
      if (outbox_) Warn(outbox_->Close());
      return absl::OkStatus();
    }
    // The outbox stays open, which tells the server.
    RecordGap(options_.data_folder, account_->ReadTotals().since, options_.clock(),
              "the agent could not store its last figures when it stopped");
    return absl::DataLossError(fmt::format("the last figures are lost: {}", Message(stored)));
  }

  absl::Status Start() {
    RETURN_IF_ERROR(configuration_.Load());
    RETURN_IF_ERROR(JoinFleet());
    options_.proxy.settings = ProxySettingsOf(configuration_.snapshot());
    options_.proxy.data_folder = options_.data_folder;
    ASSIGN_OR_RETURN(std::unique_ptr<Proxy> proxy, Proxy::Start(options_.proxy, pipeline_));
    {
      const std::lock_guard lock(proxy_mutex_);
      proxy_ = std::move(proxy);
    }
    account_->StartPings(*proxy_);
    // Which routes it may serve depends on where it really listens.
    if (const std::optional<int> inherited = options_.inherited_api_socket) {
      options_.api_listen = http::Socket(dup(*inherited)).LocalAddress();
    }
    absl::Status listening = ListenForApi();
    api_address_ = listening.ok() ? api_->address() : options_.api_listen;
    if (!listening.ok()) {
      if (!configuration_.has_served()) return listening;
      log::Error("{}; requests are still relayed, and the local API starts as soon as it can",
                 Message(listening));
    }
    configuration_.NoteServing();
    tending_.Start([this] { return Tend(); });
    watch_.emplace(configuration_.Folders(), [this] { tending_.Wake(); });
    return absl::OkStatus();
  }

  std::string proxy_url() const override {
    return (options_.proxy.tls ? "https://" : "http://") + proxy_->address().ToString();
  }
  std::string api_url() const override { return "http://" + api_address_.ToString(); }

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
    const bool successor_waits = storage_.lock && storage_.lock->SuccessorWaits();
    // A service manager starts the successor only once this process has gone, and callers would
    // wait at its socket until then. So they are served here, until a moment with no request.
    lull_deadline_ = std::min(lull_deadline_, SteadyNow() + kLongestWaitForLull);
    if (options_.proxy.inherited_socket && !successor_waits && SteadyNow() < lull_deadline_ &&
        proxy_->counters().running_requests > 0) {
      absl::SleepFor(timeout);
      return false;
    }
    lull_deadline_ = absl::InfinitePast();
    const bool ended = proxy_->Drain(absl::ToChronoMilliseconds(timeout));
    if (!ended && successor_waits) HandOver();
    return ended;
  }

  bool handed_over() const override { return storage_.lock == nullptr; }

 private:
  static void Warn(const absl::Status& status) {
    if (!status.ok()) log::Warning("{}", Message(status));
  }

  // A host that has joined a fleet owes it the figures of a run without --join too.
  std::unique_ptr<Outbox> OpenOutbox() {
    if (!options_.join && !IsEnrolled(options_.data_folder)) return nullptr;
    auto outbox = std::make_unique<Outbox>(*storage_.database, options_.data_folder, options_.clock,
                                           pki::RandomPositive());
    Warn(outbox->Start());
    return outbox;
  }

  ReportSink Sink() {
    return outbox_ ? std::bind_front(&Outbox::Add, outbox_.get()) : ReportSink();
  }

  absl::Status JoinFleet() {
    if (!options_.join) {
      if (!outbox_) return absl::OkStatus();
      log::Warning(
          "this host has joined a fleet, but was started without --join, so the fleet's lists do "
          "not apply and usage is not reported to its server");
      ApplyStoredConfig(options_.data_folder, [this](const v1::Config& config) {
        account_->SetFleetPricing(config.pricing());
        return absl::OkStatus();
      });
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Check(*options_.join));
    auto uplink =
        Uplink::Start(*options_.join, options_.data_folder, *outbox_, Hooks(), options_.clock);
    if (uplink.ok()) {
      uplink_ = *std::move(uplink);
      return absl::OkStatus();
    }
    ApplyStoredConfig(options_.data_folder, Hooks().apply);
    if (configuration_.snapshot().sources.fleet.version().empty()) return uplink.status();
    join_error_ = Message(uplink.status());
    log::Error("{}; serving on the fleet's last config, without its server", join_error_);
    return absl::OkStatus();
  }

  absl::Status ListenForApi() {
    proxy_->ShieldPort(api_port_ = options_.api_listen.port);
    auto api = http::Listener::Start(
        {.address = options_.api_listen,
         .inherited_socket = options_.inherited_api_socket,
         .max_body_bytes = kMaxApiBodyBytes,
         .refuse =
             [this](const http::Request& request) { return RefuseStranger(request, api_port_); }},
        ApiRoutes());
    RETURN_IF_ERROR(Within("--api-listen", api.status()));
    api_ = *std::move(api);
    proxy_->ShieldPort(api_port_ = api_->address().port);
    return absl::OkStatus();
  }

  absl::Duration Tend() {
    storage_.Mend();
    if (api_ == nullptr && ListenForApi().ok()) log::Info("local API on {}", api_url());
    if (outbox_ && SteadyNow() >= next_prune_) {
      next_prune_ = SteadyNow() + kPruneInterval;
      Warn(outbox_->Prune(storage_.retention_time()));
    }
    const bool changing = configuration_.Poll();
    LogStaleNames();
    proxy_->Renew();
    return changing ? Configuration::kSettling : kPollInterval;
  }

  void StopTending() {
    watch_.reset();
    tending_.Stop();
    api_.reset();
  }

  // Keeps only what the running answers need: SQLite lets both processes add their figures. What
  // those answers add to their pins is not stored, as after a crash.
  void HandOver() {
    log::Info("a new agent has taken over; this one stops once its running requests have finished");
    StopTending();
    uplink_.reset();
    Warn(account_->Commit());
    if (outbox_) Warn(outbox_->HandOver());
    storage_.pin_store.reset();
    storage_.lock.reset();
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
    // The rest tells of other people's work, and only on loopback is a caller known.
    if (http::IsLoopback(proxy_->address().host) && http::IsLoopback(options_.api_listen.host)) {
      AddAccountRoutes(routes, *account_, options_.data_folder);
      AddRootsRoute(routes, *proxy_);
      AddOwnStateRoutes(routes, configuration_, [this] { return State(); });
      AddStateRoutes(
          routes, configuration_, pipeline_.census(), [this] { return State(); },
          [this](const http::Request& request) { return CallerOf(request, api_port_); });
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
    if (options_.join) {
      Describe(options_.join->server,
               uplink_ != nullptr ? uplink_->state() : LinkState{.error = join_error_},
               *state.mutable_link());
    }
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
  // Null for a host that is in no fleet.
  const std::unique_ptr<Outbox> outbox_;
  std::unique_ptr<Uplink> uplink_;
  std::string join_error_;
  const std::unique_ptr<Account> account_;
  Pipeline pipeline_;
  Configuration configuration_;
  // Against the uplink's thread, which runs before there is a proxy and after it has gone.
  std::mutex proxy_mutex_;
  std::unique_ptr<Proxy> proxy_;
  http::Address api_address_;
  std::atomic<uint16_t> api_port_ = 0;
  std::unique_ptr<http::Listener> api_;
  absl::Time lull_deadline_ = absl::InfiniteFuture();
  bool stopped_ = false;

  std::pair<std::shared_ptr<const Rulebook>, size_t> stale_checked_;
  std::set<std::string> stale_logged_;
  absl::Time next_prune_ = absl::InfinitePast();
  Worker tending_;
  std::optional<FolderWatch> watch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Agent>> Agent::Start(AgentOptions options) {
  ASSIGN_OR_RETURN(Storage storage, Storage::Open(options.data_folder, options.clock));
  auto agent = std::make_unique<RunningAgent>(std::move(options), std::move(storage));
  RETURN_IF_ERROR(agent->Start());
  return agent;
}

}  // namespace secateur::agent
