#include "agent/uplink/uplink.h"

#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <random>

#include <unistd.h>

#include "agent/uplink/backoff.h"
#include "agent/uplink/identity.h"
#include "agent/uplink/link_protocol.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/address.h"
#include "common/pki/certificates.h"
#include "common/pki/token.h"
#include "common/protos/schema.h"
#include "common/rpc/client.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

using Steady = std::chrono::steady_clock;

// For an enrolment's answer, a welcome or a receipt.
constexpr absl::Duration kTimeout = absl::Seconds(90);
// A refused token or a revoked host needs a person, so asking more often is of no use.
constexpr absl::Duration kWaitAfterRefusal = absl::Minutes(1);
// A stream that lasts this long was no failure.
constexpr absl::Duration kSettled = absl::Seconds(3);
// The server corrects times by what the hello said, so a clock that jumps needs a new hello.
constexpr absl::Duration kClockJump = absl::Seconds(45);
// TLS does not say why it refuses a certificate, and this clock may be too wrong to tell.
constexpr int kFailuresBeforeRenewing = 10;

constexpr std::string_view kNotYet = "it has not reached the server yet";

std::string MachineName() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

std::string ConfigPath(const std::string& data_folder) { return data_folder + "/fleet-config"; }

// Empty if none is given.
absl::StatusOr<pki::JoinToken> TokenOf(const JoinOptions& options) {
  std::string text = options.token;
  if (!options.token_file.empty()) {
    ASSIGN_OR_RETURN(text, ReadFile(options.token_file));
  }
  const std::string token(Trim(WithoutByteOrderMark(text)));
  return token.empty() ? pki::JoinToken() : pki::ParseJoinToken(token);
}

Steady::time_point After(absl::Duration wait) {
  return Steady::now() + absl::ToChronoNanoseconds(std::min(wait, absl::Hours(24 * 365)));
}

class RunningUplink final : public Uplink {
 public:
  RunningUplink(JoinOptions options, std::string secret, v1::Identity identity,
                const std::string& data_folder, Outbox& outbox, UplinkHooks hooks, Clock clock)
      : options_(std::move(options)),
        secret_(std::move(secret)),
        data_folder_(data_folder),
        facts_(std::move(hooks.facts)),
        clock_(std::move(clock)),
        outbox_(outbox),
        identity_(std::move(identity)),
        keeper_(ConfigPath(data_folder), std::move(hooks.apply)) {
    state_.error = kNotYet;
    state_.config_version = keeper_.verdict().running_config();
    std::unique_lock lock(mutex_);
    worker_.Start([this] { return Step(); });
    changed_.wait_until(lock, After(options_.first_config_wait), [this] {
      return !state_.config_version.empty() || (!state_.connected && state_.error != kNotYet);
    });
  }

  ~RunningUplink() override {
    Update([this] { stopping_ = true; });
    worker_.Stop();
  }

  absl::Status WaitForConfig(absl::Duration timeout) override {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, After(timeout), [this] { return configured_ || refused_; });
    if (configured_) return absl::OkStatus();
    return refused_ ? absl::PermissionDeniedError(state_.error)
                    : absl::DeadlineExceededError(state_.connected ? "no acceptable config has come"
                                                                   : state_.error);
  }

  absl::Status Flush(absl::Duration timeout) override {
    std::unique_lock lock(mutex_);
    const int64_t wanted = ++flushes_asked_;
    changed_.notify_all();
    if (!state_.connected) worker_.Wake();
    changed_.wait_until(lock, After(timeout),
                        [&] { return flushes_done_ >= wanted || flushes_failed_ >= wanted; });
    if (flushes_done_ >= wanted) return absl::OkStatus();
    return absl::UnavailableError(state_.connected ? "the server has not taken them in time"
                                                   : state_.error);
  }

  LinkState state() const override {
    const int64_t backlog = outbox_.Backlog().value_or(0);
    const std::lock_guard lock(mutex_);
    LinkState state = state_;
    state.backlog = backlog;
    return state;
  }

 private:
  static void Warn(const absl::Status& status) {
    if (!status.ok()) log::Warning("{}", Message(status));
  }

  void Update(absl::FunctionRef<void()> change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  // One attempt to connect, and the stream that follows. Returns the time until the next.
  absl::Duration Step() {
    std::unique_lock lock(mutex_);
    const int64_t flush = flushes_asked_;
    lock.unlock();
    const absl::Status ended = Attempt();
    lock.lock();
    if (stopping_) return absl::InfiniteDuration();
    if (ended.ok()) return absl::ZeroDuration();
    const std::string error = Printable(Message(ended));
    if (error != state_.error)
      log::Warning("{}; requests are still relayed, and usage figures wait on disk", error);
    state_.connected = false;
    state_.error = error;
    refused_ = absl::IsPermissionDenied(ended);
    // A clone is about to get an identity of its own, so its flush still has a chance.
    if (!absl::IsAlreadyExists(ended)) flushes_failed_ = flush;
    changed_.notify_all();
    const absl::Duration wait = Backoff(failures_++, std::uniform_real_distribution()(random_));
    if (flushes_asked_ > std::max(flush, flushes_done_)) return absl::ZeroDuration();
    return refused_ ? kWaitAfterRefusal : wait;
  }

  // Returns when the stream ends, and says why. OK means to renew the certificate.
  absl::Status Attempt() {
    absl::Status enrolled;
    if (std::exchange(is_clone_, false)) {
      ASSIGN_OR_RETURN(const std::string key, pki::GenerateKey());
      RETURN_IF_ERROR(Enrol(key, /*as_clone=*/true));
    } else if (NeedsCertificate()) {
      enrolled = Enrol(identity_.private_key(), /*as_clone=*/false);
      if (identity_.certificate().empty()) return enrolled;
    }
    // The old certificate may still do, as on a server restored from before this host joined.
    const absl::Status ended = Converse();
    return absl::IsPermissionDenied(enrolled) && !state().connected ? enrolled : ended;
  }

  bool NeedsCertificate() {
    const absl::StatusOr<pki::HostCertificate> certificate =
        pki::ReadHostCertificate(identity_.certificate());
    return std::exchange(renewal_due_, false) || !certificate.ok() ||
           clock_() >= certificate->RenewTime() ||
           // A server whose clock was ahead has issued it.
           (failures_ > 0 && clock_() < certificate->issue_time - absl::Hours(1)) ||
           (failures_ + 1) % kFailuresBeforeRenewing == 0;
  }

  // An expired certificate would fail the handshake, so only a clone shows the one that it has.
  absl::Status Enrol(const std::string& key, bool as_clone) {
    v1::EnrollRequest request;
    ASSIGN_OR_RETURN(*request.mutable_certificate_request(), pki::MakeRequest(key));
    request.set_secret(secret_);
    request.set_hostname(options_.name);
    request.set_ephemeral(options_.ephemeral);
    const std::unique_ptr<rpc::Stream> call = Open(*request.GetDescriptor(), as_clone);
    call->Send(request);
    ASSIGN_OR_RETURN(const std::optional<std::string> answer,
                     Await(After(kTimeout), std::numeric_limits<int64_t>::max()));
    if (!answer) return Unanswered();
    v1::EnrollResponse response;
    RETURN_IF_ERROR(rpc::Parse(*answer, response));
    identity_.set_private_key(key);
    identity_.set_certificate(response.certificate());
    Warn(WriteIdentity(data_folder_, identity_));
    return absl::OkStatus();
  }

  absl::Status Converse() {
    const std::unique_ptr<rpc::Stream> stream = Open(*v1::ConnectRequest::descriptor(), true);
    // The protocol's time starts at the clock's, and then cannot jump.
    const Steady::time_point start = Steady::now();
    const absl::Time start_time = clock_();
    const auto now = [&] { return start_time + absl::FromChrono(Steady::now() - start); };
    v1::Hello introduction;
    introduction.set_hostname(options_.name);
    introduction.set_agent_version(SECATEUR_VERSION);
    introduction.set_labels(FormatLabels(options_.labels));
    LinkProtocol protocol(
        {outbox_, keeper_, facts_, [&](const auto& request) { stream->Send(request); },
         options_.report_interval},
        std::move(introduction), start_time);
    int64_t flush = 0;
    while (true) {
      const absl::Time next = std::min(protocol.Advance(now()), now() + kTimeout);
      if (Publish(protocol, flush)) continue;
      const absl::StatusOr<std::optional<std::string>> message = Await(After(next - now()), flush);
      is_clone_ = absl::IsAlreadyExists(message.status());
      renewal_due_ = absl::IsUnauthenticated(message.status());
      RETURN_IF_ERROR(message.status());
      if (absl::AbsDuration(clock_() - now()) > kClockJump) {
        return absl::AbortedError("the clock jumped, so the agent reconnects");
      }
      if (*message) {
        v1::ConnectResponse response;
        RETURN_IF_ERROR(rpc::Parse(**message, response));
        protocol.Receive(std::move(response), now());
        Update([this] { state_.last_contact = clock_(); });
      }
      if (!protocol.welcome()) {
        if (now() - start_time >= kTimeout) return Unanswered();
        continue;
      }
      // A server that fails each stream at its first upload is not one to hurry back to.
      if (now() - start_time > kSettled) failures_ = 0;
      const absl::Duration renew_in = absl::Seconds(protocol.welcome()->renew_in_seconds());
      renewal_due_ = now() - start_time > std::max(renew_in, kSettled);
      if (renewal_due_) return absl::OkStatus();
    }
  }

  // Tells other threads how the protocol stands, and hands it a flush that they have asked for.
  // True if it did that. `flush` is the last one handed over.
  bool Publish(LinkProtocol& protocol, int64_t& flush) {
    const std::lock_guard lock(mutex_);
    if (protocol.welcome() && !state_.connected) {
      state_.connected = true;
      state_.error.clear();
      state_.host_name = protocol.welcome()->host_name();
      refused_ = false;
      log::Info("connected to {} as {}", options_.server, Printable(state_.host_name));
    }
    state_.config_version = keeper_.verdict().running_config();
    configured_ |= protocol.configured() && keeper_.verdict().refused_config().empty();
    if (!protocol.flushing()) flushes_done_ = std::max(flushes_done_, flush);
    changed_.notify_all();
    if (std::exchange(flush, flushes_asked_) == flushes_asked_ || flush == flushes_done_)
      return false;
    protocol.Flush();
    return true;
  }

  absl::Status Unanswered() const {
    return absl::UnavailableError("the server at " + options_.server + " does not answer");
  }

  std::unique_ptr<rpc::Stream> Open(const google::protobuf::Descriptor& request, bool as_host) {
    Update([this] {
      inbox_.clear();
      end_.reset();
    });
    rpc::Endpoint endpoint{.address = options_.server,
                           .ca_certificate = identity_.ca_certificate()};
    if (as_host) {
      endpoint.certificate = identity_.certificate();
      endpoint.private_key = identity_.private_key();
    }
    return rpc::Client(std::move(endpoint))
        .Open(
            rpc::PathOf(rpc::MethodTaking(request)),
            {.on_message =
                 [this](std::string message) {
                   Update([&] { inbox_.push_back(std::move(message)); });
                 },
             .on_end = [this](absl::Status status) { Update([&] { end_ = std::move(status); }); }});
  }

  // The open call's next message, or why there will be none. Nothing at the deadline, or once a
  // flush after `flush` is asked for.
  absl::StatusOr<std::optional<std::string>> Await(Steady::time_point deadline, int64_t flush) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] {
      return stopping_ || !inbox_.empty() || end_ || flushes_asked_ > flush;
    });
    if (stopping_) return absl::CancelledError("it is stopping");
    if (inbox_.empty()) {
      if (!end_) return std::nullopt;
      return end_->ok() ? absl::UnavailableError("the server ended the stream") : *end_;
    }
    std::string message = std::move(inbox_.front());
    inbox_.pop_front();
    return message;
  }

  const JoinOptions options_;
  const std::string secret_;
  const std::string data_folder_;
  const std::function<HostFacts()> facts_;
  const Clock clock_;
  Outbox& outbox_;

  // The worker's own.
  std::mt19937_64 random_{std::random_device()()};
  v1::Identity identity_;
  ConfigKeeper keeper_;
  int failures_ = 0;
  bool is_clone_ = false;
  bool renewal_due_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> inbox_;
  std::optional<absl::Status> end_;
  LinkState state_;
  bool configured_ = false;
  bool refused_ = false;
  bool stopping_ = false;
  // Flushes are numbered. One fails when an attempt to connect that began after it does.
  int64_t flushes_asked_ = 0;
  int64_t flushes_done_ = 0;
  int64_t flushes_failed_ = 0;

  Worker worker_;
};

}  // namespace

absl::Status Check(const JoinOptions& options) {
  RETURN_IF_ERROR(Within("--join", http::ParseAddress(options.server).status()));
  RETURN_IF_ERROR(ValidateLabels(options.labels));
  const std::string labels = FormatLabels(options.labels);
  return labels == rpc::AsText(labels, std::string::npos) ? absl::OkStatus()
                                                          : Invalid("labels must be UTF-8");
}

absl::StatusOr<std::unique_ptr<Uplink>> Uplink::Start(JoinOptions options,
                                                      const std::string& data_folder,
                                                      Outbox& outbox, UplinkHooks hooks,
                                                      Clock clock) {
  RETURN_IF_ERROR(Check(options));
  options.name = rpc::AsText(options.name.empty() ? MachineName() : options.name, kMaxLabelBytes);
  absl::StatusOr<pki::JoinToken> token = TokenOf(options);
  if (!token.ok()) {
    if (!IsEnrolled(data_folder)) return token.status();
    log::Error("{}; this host has joined already, so it goes on without a token",
               Message(token.status()));
    token.emplace();
  }
  ASSIGN_OR_RETURN(v1::Identity identity, EstablishIdentity(data_folder, token->ca_certificate));
  return std::make_unique<RunningUplink>(std::move(options), token->secret, std::move(identity),
                                         data_folder, outbox, std::move(hooks), std::move(clock));
}

void ApplyStoredConfig(const std::string& data_folder,
                       const std::function<absl::Status(const v1::Config&)>& apply) {
  const ConfigKeeper keeper(ConfigPath(data_folder), apply);
}

}  // namespace secateur::agent
