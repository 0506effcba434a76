#include "server/runtime/server.h"

#include <filesystem>

#include "common/http/listener.h"
#include "common/http/message/url.h"
#include "common/http/socket.h"
#include "common/ledger/times.h"
#include "common/sql/postgres_watch.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "server/admin/handlers.h"
#include "server/fleet/enrolment.h"
#include "server/fleet/hub_thread.h"
#include "server/ledger/gaps.h"
#include "server/rollout/driver.h"
#include "server/rpc/listener.h"
#include "server/runtime/credentials.h"
#include "server/runtime/housekeeping.h"
#include "server/signon/sign_on.h"
#include "server/store/clock.h"
#include "server/store/database.h"
#include "server/store/revocations.h"
#include "server/web/api_routes.h"
#include "server/web/dashboard_routes.h"
#include "server/web/sign_on_routes.h"

namespace secateur::server {
namespace {

constexpr int64_t kLocalTokenSeconds = 600;
// Another replica's revocation of a token is not announced, so it is found by looking.
constexpr absl::Duration kBetweenRevocationChecks = absl::Seconds(10);
constexpr absl::Duration kRevocationsGather = absl::Milliseconds(50);
constexpr absl::Duration kWaitAfterClockJump = absl::Minutes(1);

absl::Status Check(const ServerOptions& options) {
  if (options.certificate_file.empty() != options.key_file.empty()) {
    return Invalid("--tls-cert and --tls-key go together");
  }
  if (options.keep_minutes > options.keep_hours || options.keep_hours > options.keep_days) {
    return Invalid(
        "--keep-minutes cannot be longer than --keep-hours, nor that longer than --keep-days");
  }
  if (options.webhook_url.empty()) return absl::OkStatus();
  return Within("--webhook", http::ParseUrl(options.webhook_url).status());
}

// On an empty database, hosts would find a fleet with no lists, in which nobody was ever revoked.
absl::Status CheckFleetIsThere(sql::Connection& db, const std::string& data_folder) {
  ASSIGN_OR_RETURN(const bool unused, IsUnused(db));
  if (!unused) return absl::OkStatus();
  const std::string file = DatabasePath(data_folder);
  if (std::error_code unreadable;
      db.engine() == sql::Engine::kPostgres && std::filesystem::exists(file, unreadable)) {
    return absl::FailedPreconditionError(
        fmt::format("{} holds a fleet, and the database is empty; run `secateur server migrate` "
                    "first, or start afresh with another --data",
                    file));
  }
  return RefuseToForgetFleet(data_folder, db.engine());
}

absl::StatusOr<std::unique_ptr<sql::Database>> OpenDatabase(const ServerOptions& options,
                                                            absl::Time now) {
  std::unique_ptr<sql::Database> database;
  if (options.database_url.empty()) {
    // Before SQLite makes the file, or drops the log that lies beside it.
    std::error_code missing;
    if (std::filesystem::file_size(DatabasePath(options.data_folder), missing) == 0 || missing) {
      RETURN_IF_ERROR(RefuseToForgetFleet(options.data_folder, sql::Engine::kSqlite));
    }
    ASSIGN_OR_RETURN(database, OpenServerDatabase(options.data_folder, now));
  } else {
    absl::StatusOr<std::unique_ptr<sql::Database>> shared =
        OpenSharedDatabase(options.database_url, now);
    RETURN_IF_ERROR(Within("--database", shared.status()));
    database = *std::move(shared);
  }
  RETURN_IF_ERROR(database->Read(
      [&](sql::Connection& db) { return CheckFleetIsThere(db, options.data_folder); }));
  return database;
}

// Where a program on this machine reaches a listener.
http::Address FromHere(http::Address address) {
  if (address.host == "0.0.0.0" || address.host == "::") address.host = "127.0.0.1";
  return address;
}

// Where other hosts reach a listener, as far as the server knows.
std::string JoinAddress(http::Address address, const ServerOptions& options) {
  if (!http::IsLoopback(address.host) && !options.public_names.empty()) {
    address.host = options.public_names.front();
  }
  return address.ToString();
}

// The operator's own certificate, if any, comes first.
absl::StatusOr<std::vector<pki::KeyPair>> Identities(const ServerOptions& options,
                                                     const pki::Authority& authority,
                                                     std::vector<std::string> listen_hosts) {
  std::vector<pki::KeyPair> identities;
  if (!options.certificate_file.empty()) {
    pki::KeyPair& own = identities.emplace_back();
    ASSIGN_OR_RETURN(own.certificate, ReadFile(options.certificate_file));
    ASSIGN_OR_RETURN(own.private_key, ReadFile(options.key_file));
    RETURN_IF_ERROR(Within(options.certificate_file,
                           http::ServerTlsContext({own.certificate, own.private_key}).status()));
  }
  std::vector<std::string> names = std::move(listen_hosts);
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  names.insert(names.end(), options.public_names.begin(), options.public_names.end());
  absl::StatusOr<pki::KeyPair> issued = authority.IssueServer(names);
  RETURN_IF_ERROR(Within("--public-name", issued.status()));
  identities.push_back(*std::move(issued));
  return identities;
}

// Takes up where the database's last server left off, and returns the fleet's authority.
absl::StatusOr<pki::KeyPair> Resume(sql::Database& database, const std::string& data_folder,
                                    absl::Time now) {
  pki::KeyPair authority;
  RETURN_IF_ERROR(database.Write([&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(authority, LoadAuthorityOf(db, data_folder, now));
    RETURN_IF_ERROR(ObserveClock(db, now, absl::ZeroDuration()).status());
    // A replica cannot tell its own old streams from the others' live ones.
    if (db.engine() == sql::Engine::kSqlite) {
      RETURN_IF_ERROR(EndSilentStreams(db, absl::InfiniteFuture(), now));
    }
    ASSIGN_OR_RETURN(const std::optional<absl::Time> backed_up, TakeBackupMark(db));
    if (!backed_up) return absl::OkStatus();
    log::Warning(
        "this database is a backup from {}; hosts and tokens that were revoked since then stay "
        "revoked only if {} lists them",
        ledger::FormatInstant(*backed_up), RevocationsPath(data_folder));
    return AddGap(
        db, 0,
        {kAnyHost, GapCause::kRestored, absl::ToUnixSeconds(*backed_up), absl::ToUnixSeconds(now)});
  }));
  return authority;
}

class RunningServer final : public Server {
 public:
  explicit RunningServer(ServerOptions options) : options_(std::move(options)) {}

  // The hub goes first, so that agents hear why their streams end.
  ~RunningServer() override {
    if (hub_) hub_->Stop();
    revocations_.Stop();
    if (api_) NoteRevocations();
  }

  absl::Status Start() {
    RETURN_IF_ERROR(Check(options_));
    const absl::StatusOr<http::Address> listen = http::ParseAddress(options_.listen);
    RETURN_IF_ERROR(Within("--listen", listen.status()));
    const absl::StatusOr<http::Address> http_listen = http::ParseAddress(options_.http_listen);
    RETURN_IF_ERROR(Within("--http-listen", http_listen.status()));

    http::AllowAllDescriptors();
    const absl::Time now = options_.clock();
    ASSIGN_OR_RETURN(lock_, LockFolder(options_.data_folder));
    ASSIGN_OR_RETURN(database_, OpenDatabase(options_, now));
    ASSIGN_OR_RETURN(const pki::KeyPair ca, Resume(*database_, options_.data_folder, now));
    NoteRevocations();
    const absl::StatusOr<pki::Authority> authority = pki::Authority::Load(ca);
    RETURN_IF_ERROR(Within(options_.data_folder + "/pki", authority.status()));
    ASSIGN_OR_RETURN(const std::vector<pki::KeyPair> identities,
                     Identities(options_, *authority, {listen->host, http_listen->host}));

    fleet_.ca_certificate = ca.certificate;
    fleet_.join_address = JoinAddress(*listen, options_);
    fleet_.forget_hosts_after = options_.forget_hosts_after;
    fleet_.start_time = now;
    api_.emplace(*database_, fleet_, options_.clock, [this] { OnChange(); });
    AddHandlers(*api_);
    if (!options_.sign_on_file.empty()) {
      ASSIGN_OR_RETURN(signon::Settings settings, signon::ReadSettings(options_.sign_on_file));
      sign_on_.emplace(std::move(settings), *api_, options_.clock);
    }
    hub_.emplace(*database_, options_.clock);
    const bool is_replica = !options_.database_url.empty();
    if (is_replica) {
      watch_ = sql::WatchPostgres(options_.database_url, std::string(kChangeChannel),
                                  [this] { OnChange(); });
    }
    enrolment_.emplace(*database_, *authority, options_.certificate_lifetime, options_.clock);

    ASSIGN_OR_RETURN(
        rpc_, RpcListener::Start({*listen, ca.certificate, identities}, *api_, *enrolment_, *hub_));
    if (listen->port == 0) fleet_.join_address = JoinAddress(address(), options_);
    // Before /healthz answers, since whoever waits for that reads this file next.
    ASSIGN_OR_RETURN(
        admin_, RefreshAdminContext(context_file(), FromHere(address()).ToString(), ca.certificate,
                                    is_replica ? ca.private_key : "", *api_));
    NoteFleetHasRun(options_.data_folder);
    revocations_.Start(Every(kBetweenRevocationChecks, [this] { NoteRevocations(); }));
    RETURN_IF_ERROR(Within("--http-listen", ListenForHttp(*http_listen, identities.front())));
    rollouts_.emplace(
        *database_, fleet_, options_.clock, [this] { hub_->Nudge(); }, options_.webhook_url,
        ClockIsSound(now));
    housekeeping_.Start(
        Housekeeping(*database_, {options_.keep_minutes, options_.keep_hours, options_.keep_days},
                     options_.clock));
    summing_.Start(SummingTools(*database_, options_.clock, summing_));
    return absl::OkStatus();
  }

  const http::Address& address() const override { return rpc_->address(); }

  std::string http_url() const override {
    http::Address address = FromHere(http_->address());
    if (http::IsLoopback(http_->address().host)) return "http://" + address.ToString();
    if (!options_.public_names.empty()) address.host = options_.public_names.front();
    return "https://" + address.ToString();
  }

  const rpc::Endpoint& admin() const override { return admin_; }
  std::string context_file() const override { return options_.data_folder + "/admin.yaml"; }

  absl::StatusOr<std::string> MakeJoinToken(const Labels& labels, int64_t uses) override {
    v1::CreateTokenRequest request;
    request.mutable_labels()->insert(labels.begin(), labels.end());
    request.mutable_ttl()->set_seconds(kLocalTokenSeconds);
    request.set_max_uses(uses);
    ASSIGN_OR_RETURN(const auto response,
                     api_->Invoke<v1::CreateTokenResponse>(admin_.token, request));
    return response.secret();
  }

  sql::Database& database() override { return *database_; }

 private:
  // After a jump, such as a long stop, hosts first get a moment to connect and disagree.
  std::function<bool()> ClockIsSound(absl::Time now) {
    absl::Time sound_from = SteadyNow();
    database_
        ->Read([&](sql::Connection& db) -> absl::Status {
          ASSIGN_OR_RETURN(const TrustedTime trusted, GetTrustedTime(db));
          if (trusted.AtMost(now) < now - TrustedTime::kSlack) sound_from += kWaitAfterClockJump;
          return absl::OkStatus();
        })
        .IgnoreError();
    return [this, sound_from] {
      return SteadyNow() >= sound_from && hub_->counters().hosts_disputing_clock == 0;
    };
  }

  void OnChange() {
    hub_->Nudge();
    revocations_.Wake(kRevocationsGather);
  }

  void NoteRevocations() {
    const absl::Status kept = KeepRevocations(*database_, options_.data_folder, options_.clock());
    if (std::exchange(revocations_kept_, kept.ok()) && !kept.ok()) {
      log::Warning(
          "cannot record revocations outside the database, so a restore would undo them: {}",
          Message(kept));
    }
  }

  absl::Status ListenForHttp(const http::Address& address, const pki::KeyPair& identity) {
    http::ListenerOptions options{.address = address};
    if (!http::IsLoopback(address.host)) options.tls = {identity.certificate, identity.private_key};
    options.refuse = std::bind_front(RefuseStrangersBody, std::cref(*api_));
    http::Routes routes;
    AddApiRoutes(routes, *api_, hub_->counters());
    AddSignOnRoutes(routes, sign_on_ ? &*sign_on_ : nullptr);
    AddDashboardRoutes(routes,
                       {.sample_data = options_.sample_data, .sign_on = sign_on_.has_value()});
    ASSIGN_OR_RETURN(http_, http::Listener::Start(std::move(options), std::move(routes)));
    return absl::OkStatus();
  }

  const ServerOptions options_;
  std::unique_ptr<FileLock> lock_;
  std::unique_ptr<sql::Database> database_;
  FleetPolicy fleet_;
  std::optional<Api> api_;
  std::optional<signon::SignOn> sign_on_;
  std::optional<HubThread> hub_;
  bool revocations_kept_ = true;
  Worker revocations_;
  std::unique_ptr<Worker> watch_;
  std::optional<Enrolment> enrolment_;
  rpc::Endpoint admin_;
  std::unique_ptr<RpcListener> rpc_;
  std::unique_ptr<http::Listener> http_;
  std::optional<rollout::Background> rollouts_;
  Worker housekeeping_;
  Worker summing_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  auto server = std::make_unique<RunningServer>(std::move(options));
  RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace secateur::server
