#include "server/fleet/session.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/rules/overrides.h"
#include "server/fleet/enrolment.h"
#include "server/ledger/gaps.h"
#include "server/store/access.h"
#include "server/store/clock.h"

namespace secateur::server {
namespace {

constexpr int kMaxHoldings = 10'000;
// A hello without its holdings, or a heartbeat.
constexpr size_t kMaxStatusBytes = 48 << 10;
constexpr size_t kMaxAuditDetailBytes = 2 << 10;
constexpr int64_t kMessageWork = 8 << 10;
constexpr int64_t kHoldingWork = 256;
// A smaller difference may be delay, and moves a figure by a minute at most.
constexpr int64_t kWrongClockSeconds = 90;
constexpr absl::Duration kWaitForClock = absl::Minutes(1);

// In whole minutes, so that a row stays in one minute.
int64_t ClockCorrection(int64_t agent_time, absl::Time now) {
  const int64_t behind = absl::ToUnixSeconds(now) - std::clamp<int64_t>(agent_time, 0, 1LL << 40);
  return std::abs(behind) < kWrongClockSeconds ? 0 : (behind + (behind > 0 ? 30 : -30)) / 60 * 60;
}

// Each start of an agent leaves its epoch on its disk, so a disk that lacks the epoch last seen
// here has parted from the one that has it. A copy of a running agent's disk does have it, but
// betrays itself by another hostname.
bool IsClone(const Host& host, const v1::Hello& hello, absl::Time now) {
  if (host.epoch == 0 || host.epoch == static_cast<int64_t>(hello.epoch())) return false;
  return std::ranges::count(hello.holdings(), static_cast<uint64_t>(host.epoch),
                            &v1::Holding::epoch) == 0 ||
         (host.IsConnected(now) && host.hostname != PlainHostname(hello.hostname()));
}

Outcome Ending(absl::Status status) { return {.end = std::move(status)}; }

absl::Status SaveWithNewStamp(sql::Connection& db, Host& host, absl::Time now) {
  host.stamp = static_cast<int64_t>(Mix(host.stamp, absl::ToUnixNanos(now)));
  return SaveStatus(db, host);
}

// Logs what the host has changed on its own since the hello that is stored for it. A host that is
// over its share adds no row; `agents` still shows what it does.
absl::Status AuditOverrides(const Host& host, const v1::Heartbeat& heartbeat,
                            const HostQuota& quota, Cost& cost, Transaction& transaction) {
  v1::Hello before;
  if (quota.storage.Wait(transaction.now) > absl::ZeroDuration() ||
      !before.ParseFromString(host.hello)) {
    return absl::OkStatus();
  }
  for (const auto& [action, detail] :
       rules::OverrideChanges(before.heartbeat().overrides(), heartbeat.overrides())) {
    const std::string text = rpc::AsText(detail, kMaxAuditDetailBytes);
    RETURN_IF_ERROR(AddAuditEntry(transaction.db, transaction.now, "host " + host.name, action,
                                  host.name, text));
    cost.AddRow(0, text.size());
  }
  return absl::OkStatus();
}

absl::Status EndStream(sql::Connection& db, Host& host, bool flushed, absl::Time now) {
  host.streaming = false;
  RETURN_IF_ERROR(SaveWithNewStamp(db, host, now));
  if (!host.ephemeral || flushed) return absl::OkStatus();
  return AddGap(db, host.epoch,
                {host.number, GapCause::kLeftUnflushed, absl::ToUnixSeconds(host.reported_through),
                 absl::ToUnixSeconds(now)});
}

}  // namespace

bool Session::IsRoutine(const v1::ConnectRequest& request) const {
  return host_ && std::ranges::all_of(request.upload().batches(), [&](const v1::Batch& batch) {
           return static_cast<int64_t>(batch.epoch()) == host_->epoch;
         });
}

void Session::Expect(const v1::ConnectRequest& request, const HostQuota& quota,
                     Transaction& transaction) const {
  if (!host_) return;
  ExpectStamp(transaction.db, *host_);
  // Pages that are read and not stored would be in nobody's quota.
  if (quota.storage.Wait(transaction.now) == absl::ZeroDuration() && !repeats_itself_) {
    transaction.ingest.Expect(source_, request.upload());
  }
}

absl::StatusOr<Outcome> Session::Handle(const v1::ConnectRequest& request, HostQuota& quota,
                                        Transaction& transaction) {
  if (host_) {
    ASSIGN_OR_RETURN(const bool current, HasStamp(transaction.db, *host_));
    // An agent that is still there connects again, and learns what the ledger really holds.
    if (!current) {
      return Ending(
          absl::AbortedError("the host has connected again, or the database was restored"));
    }
  }
  if (request.has_hello() == host_.has_value()) {
    return Ending(Invalid("a stream has one hello, at its start"));
  }
  Outcome outcome;
  Cost cost{.work = kMessageWork + static_cast<int64_t>(request.ByteSizeLong())};
  if (request.has_hello()) {
    ASSIGN_OR_RETURN(outcome, HandleHello(request.hello(), quota, cost, transaction));
  } else if (request.has_upload()) {
    ASSIGN_OR_RETURN(outcome, Store(request.upload(), quota, transaction));
  } else if (request.heartbeat().ByteSizeLong() > kMaxStatusBytes) {
    outcome = Ending(Invalid("a heartbeat has at most {} bytes", kMaxStatusBytes));
  } else if (request.has_heartbeat()) {
    RETURN_IF_ERROR(AuditOverrides(*host_, request.heartbeat(), quota, cost, transaction));
    *hello_.mutable_heartbeat() = request.heartbeat();
  }
  quota.work.Spend(cost.work + outcome.taken.cost.work, transaction.now);
  quota.storage.Spend(cost.growth + outcome.taken.cost.growth, transaction.now);
  if (!outcome.end.ok() || request.has_hello()) return outcome;

  RETURN_IF_ERROR(Save(transaction));
  return outcome;
}

absl::StatusOr<Outcome> Session::HandleHello(const v1::Hello& hello, const HostQuota& quota,
                                             Cost& cost, Transaction& transaction) {
  hello_ = hello;
  hello_.clear_holdings();
  const absl::StatusOr<Labels> claimed = ParseLabels({&hello.labels(), 1});
  if (!claimed.ok()) return Ending(claimed.status());
  if (hello.epoch() == 0 || hello.holdings_size() > kMaxHoldings ||
      hello_.ByteSizeLong() > kMaxStatusBytes) {
    return Ending(Invalid("a hello has an epoch, at most {} holdings and {} other bytes",
                          kMaxHoldings, kMaxStatusBytes));
  }
  hello_.clear_labels();
  absl::StatusOr<Host> admitted =
      AdmitHost(transaction.db, certificate_, hello.hostname(), transaction.now);
  if (absl::IsUnauthenticated(admitted.status()) || absl::IsPermissionDenied(admitted.status())) {
    return Ending(admitted.status());
  }
  RETURN_IF_ERROR(admitted.status());
  if (IsClone(*admitted, hello, transaction.now)) {
    return Ending(absl::AlreadyExistsError("another machine has a copy of this host's identity"));
  }
  host_ = *std::move(admitted);
  source_.host = host_->number;
  source_.clock_correction = ClockCorrection(hello.time(), transaction.now);
  source_.complete_until = absl::ToUnixSeconds(host_->reported_through);
  // A host that is over its share still gets its config, but adds no row to the database.
  RETURN_IF_ERROR(JudgeClocks(transaction));
  storage_wait_ = doubts_own_clock_ ? kWaitForClock : quota.storage.Wait(transaction.now);
  for (const v1::Holding& holding : hello.holdings()) transaction.ingest.Expect(holding);
  if (storage_wait_ == absl::ZeroDuration()) RETURN_IF_ERROR(Claim(*claimed, cost, transaction));
  RETURN_IF_ERROR(AuditOverrides(*host_, hello.heartbeat(), quota, cost, transaction));
  ASSIGN_OR_RETURN(source_.labels, LabelHistory(transaction.db, *host_));

  Outcome outcome{.reply = v1::ConnectResponse()};
  v1::Welcome& welcome = *outcome.reply->mutable_welcome();
  welcome.set_host_name(host_->name);
  welcome.set_renew_in_seconds(absl::ToInt64Seconds(certificate_.RenewTime() - transaction.now));
  ASSIGN_OR_RETURN(const int64_t backlog, Reconcile(hello, welcome, cost, transaction));
  hello_.mutable_heartbeat()->set_backlog(backlog);

  host_->epoch = static_cast<int64_t>(hello.epoch());
  RETURN_IF_ERROR(CloseGap(transaction.db, host_->epoch, GapCause::kLeftUnflushed));
  host_->hostname = PlainHostname(hello.hostname());
  host_->streaming = true;
  RETURN_IF_ERROR(Save(transaction));
  return outcome;
}

absl::StatusOr<int64_t> Session::Reconcile(const v1::Hello& hello, v1::Welcome& welcome, Cost& cost,
                                           Transaction& transaction) {
  int64_t backlog = 0;
  for (const v1::Holding& holding : hello.holdings()) {
    v1::Cursor& cursor = *welcome.add_cursors();
    if (storage_wait_ == absl::ZeroDuration()) {
      ASSIGN_OR_RETURN(cursor, transaction.ingest.Reconcile(source_, holding, cost));
    } else {
      ASSIGN_OR_RETURN(const int64_t sequence,
                       transaction.ingest.CursorOf(static_cast<int64_t>(holding.epoch())));
      cursor.set_epoch(holding.epoch());
      cursor.set_sequence(sequence);
    }
    if (holding.last_sequence() > cursor.sequence()) {
      backlog += std::min<int64_t>(holding.last_sequence() - cursor.sequence(), 1LL << 40);
    }
    cost.work += kHoldingWork;
  }
  return backlog;
}

absl::Status Session::JudgeClocks(Transaction& transaction) {
  if (source_.clock_correction == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const TrustedTime trusted, GetTrustedTime(transaction.db));
  doubts_own_clock_ =
      trusted.Prefers(transaction.now - absl::Seconds(source_.clock_correction), transaction.now);
  return absl::OkStatus();
}

absl::Status Session::Claim(const Labels& claimed, Cost& cost, Transaction& transaction) {
  ASSIGN_OR_RETURN(LabelSources labels, GetLabelSources(transaction.db, *host_));
  if (labels.claimed == claimed) return absl::OkStatus();
  labels.claimed = claimed;
  RETURN_IF_ERROR(SetLabels(transaction.db, *host_, labels, transaction.now));
  cost.AddRow(0, 2 * FormatLabels(host_->labels).size());
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Session::Store(const v1::Upload& upload, const HostQuota& quota,
                                       Transaction& transaction) {
  Outcome outcome{.reply = v1::ConnectResponse()};
  v1::Receipt& receipt = *outcome.reply->mutable_receipt();
  if (doubts_own_clock_) {
    RETURN_IF_ERROR(JudgeClocks(transaction));
    if (!doubts_own_clock_)
      return Ending(absl::AbortedError("the server's clock agrees with the hosts' again"));
  }
  storage_wait_ = doubts_own_clock_ ? kWaitForClock : quota.storage.Wait(transaction.now);
  if (storage_wait_ > absl::ZeroDuration()) {
    receipt.set_retry_in_seconds(absl::ToInt64Seconds(storage_wait_) + 1);
  } else {
    source_.complete_until = absl::ToUnixSeconds(host_->reported_through);
    source_.has_reported = host_->reported_through > host_->enroll_time;
    ASSIGN_OR_RETURN(outcome.taken, transaction.ingest.Take(source_, upload));
    receipt = outcome.taken.receipt;
    repeats_itself_ = outcome.taken.duplicates > 0;
  }
  const int64_t backlog = std::clamp<int64_t>(upload.backlog(), 0, 1LL << 40) +
                          upload.batches_size() - outcome.taken.batches;
  hello_.mutable_heartbeat()->set_backlog(backlog);
  flushed_ = upload.last() && backlog == 0;
  return outcome;
}

absl::Status Session::Save(Transaction& transaction) {
  host_->last_seen = transaction.now;
  if (!std::exchange(delayed_, false) && hello_.heartbeat().backlog() == 0 && !doubts_own_clock_) {
    host_->reported_through = transaction.now;
  }
  host_->hello = hello_.SerializeAsString();
  host_->complaint.clear();
  if (doubts_own_clock_) {
    host_->complaint =
        "the server's clock has jumped, and this host's has not; its figures wait until they "
        "agree, or for a day";
  } else if (storage_wait_ > absl::ZeroDuration()) {
    host_->complaint =
        "it has reported more than the daily limit for one host, so its figures wait on the host";
  } else if (source_.clock_correction != 0) {
    host_->complaint =
        fmt::format("its clock is {} {}; the server corrects its times",
                    absl::FormatDuration(absl::Seconds(std::abs(source_.clock_correction))),
                    source_.clock_correction > 0 ? "behind" : "ahead");
  }
  return SaveWithNewStamp(transaction.db, *host_, transaction.now);
}

absl::Status Session::End(Transaction& transaction) const {
  if (!host_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const bool current, HasStamp(transaction.db, *host_));
  Host ended = *host_;
  return current ? EndStream(transaction.db, ended, flushed_, transaction.now) : absl::OkStatus();
}

absl::Status Session::Relabel(sql::Connection& db, const Host& host) {
  host_->labels = host.labels;
  host_->label_set = host.label_set;
  ASSIGN_OR_RETURN(source_.labels, LabelHistory(db, host));
  return absl::OkStatus();
}

absl::Status EndSilentStreams(sql::Connection& db, absl::Time time, absl::Time now) {
  ASSIGN_OR_RETURN(std::vector<Host> hosts, HostsSilentSince(db, time));
  for (Host& host : hosts) RETURN_IF_ERROR(EndStream(db, host, /*flushed=*/false, now));
  return absl::OkStatus();
}

}  // namespace secateur::server
