#include "server/fleet/session.h"

#include <algorithm>

#include "common/base/status.h"
#include "server/fleet/enrolment.h"
#include "server/ledger/gaps.h"

namespace secateur::server {
namespace {

constexpr int kMaxHoldings = 10'000;
// A hello without its holdings, or a heartbeat.
constexpr size_t kMaxStatusBytes = 48 << 10;
constexpr int64_t kMessageWork = 8 << 10;
constexpr int64_t kHoldingWork = 256;
// A smaller difference may be delay, and moves a figure by a minute at most.
constexpr int64_t kWrongClockSeconds = 90;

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

}  // namespace

absl::StatusOr<Outcome> Session::Handle(const v1::ConnectRequest& request, Share& share,
                                        Turn& turn) {
  if (request.has_hello() == host_.has_value()) {
    return Ending(Invalid("a stream has one hello, at its start"));
  }
  Outcome outcome;
  Cost cost{.work = kMessageWork + static_cast<int64_t>(request.ByteSizeLong())};
  if (request.has_hello()) {
    ASSIGN_OR_RETURN(outcome, Greet(request.hello(), cost, turn));
  } else if (request.has_upload()) {
    ASSIGN_OR_RETURN(outcome, Store(request.upload(), share, turn));
  } else if (request.heartbeat().ByteSizeLong() > kMaxStatusBytes) {
    outcome = Ending(Invalid("a heartbeat has at most {} bytes", kMaxStatusBytes));
  } else if (request.has_heartbeat()) {
    *hello_.mutable_heartbeat() = request.heartbeat();
  }
  share.work.Spend(cost.work + outcome.taken.cost.work, turn.now);
  share.storage.Spend(cost.growth + outcome.taken.cost.growth, turn.now);
  if (!outcome.end.ok() || request.has_hello()) return outcome;

  if (hello_.heartbeat().backlog() == 0) host_->reported_through = turn.now;
  host_->last_seen = turn.now;
  ASSIGN_OR_RETURN(const bool current, Save(host_->epoch, turn));
  if (!current) outcome.end = absl::AbortedError("another process has connected as this host");
  return outcome;
}

absl::StatusOr<Outcome> Session::Greet(const v1::Hello& hello, Cost& cost, Turn& turn) {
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
  absl::StatusOr<Host> admitted = AdmitHost(turn.db, certificate_, hello.hostname(), turn.now);
  if (absl::IsUnauthenticated(admitted.status()) || absl::IsPermissionDenied(admitted.status())) {
    return Ending(admitted.status());
  }
  RETURN_IF_ERROR(admitted.status());
  if (IsClone(*admitted, hello, turn.now)) {
    return Ending(absl::AlreadyExistsError("another machine has a copy of this host's identity"));
  }
  host_ = *std::move(admitted);
  source_.host = host_->number;
  source_.clock_correction = ClockCorrection(hello.time(), turn.now);
  source_.complete_until = absl::ToUnixSeconds(host_->reported_through);
  RETURN_IF_ERROR(Claim(*claimed, cost, turn));

  Outcome outcome{.reply = v1::ConnectResponse()};
  v1::Welcome& welcome = *outcome.reply->mutable_welcome();
  welcome.set_host_name(host_->name);
  welcome.set_renew_in_seconds(absl::ToInt64Seconds(certificate_.RenewTime() - turn.now));
  int64_t backlog = 0;
  for (const v1::Holding& holding : hello.holdings()) {
    ASSIGN_OR_RETURN(const v1::Cursor cursor, turn.ingest.Reconcile(source_, holding, cost));
    const int64_t lacking = holding.last_sequence() > cursor.sequence()
                                ? holding.last_sequence() - cursor.sequence()
                                : 0;
    backlog += std::min<int64_t>(lacking, 1LL << 40);
    *welcome.add_cursors() = cursor;
    cost.work += kHoldingWork;
  }
  hello_.mutable_heartbeat()->set_backlog(backlog);

  const int64_t previous_epoch = std::exchange(host_->epoch, static_cast<int64_t>(hello.epoch()));
  RETURN_IF_ERROR(CloseGap(turn.db, host_->epoch, GapCause::kLeftUnflushed));
  host_->hostname = PlainHostname(hello.hostname());
  host_->streaming = true;
  host_->last_seen = turn.now;
  if (backlog == 0) host_->reported_through = turn.now;
  RETURN_IF_ERROR(Save(previous_epoch, turn).status());
  return outcome;
}

absl::Status Session::Claim(const Labels& claimed, Cost& cost, Turn& turn) {
  ASSIGN_OR_RETURN(LabelSources labels, GetLabelSources(turn.db, *host_));
  if (labels.claimed != claimed) {
    labels.claimed = claimed;
    RETURN_IF_ERROR(SetLabels(turn.db, *host_, labels, turn.now));
    cost.AddRow(0, 2 * FormatLabels(host_->labels).size());
  }
  ASSIGN_OR_RETURN(source_.labels, LabelHistory(turn.db, *host_));
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Session::Store(const v1::Upload& upload, const Share& share, Turn& turn) {
  Outcome outcome{.reply = v1::ConnectResponse()};
  v1::Receipt& receipt = *outcome.reply->mutable_receipt();
  storage_wait_ = share.storage.Wait(turn.now);
  if (storage_wait_ > absl::ZeroDuration()) {
    receipt.set_retry_in_seconds(absl::ToInt64Seconds(storage_wait_) + 1);
  } else {
    source_.complete_until = absl::ToUnixSeconds(host_->reported_through);
    ASSIGN_OR_RETURN(outcome.taken, turn.ingest.Take(source_, upload));
    receipt = outcome.taken.receipt;
  }
  const int64_t backlog = std::clamp<int64_t>(upload.backlog(), 0, 1LL << 40) +
                          upload.batches_size() - outcome.taken.batches;
  hello_.mutable_heartbeat()->set_backlog(backlog);
  flushed_ = upload.last() && backlog == 0;
  return outcome;
}

absl::StatusOr<bool> Session::Save(int64_t previous_epoch, Turn& turn) {
  host_->hello = hello_.SerializeAsString();
  host_->complaint.clear();
  if (storage_wait_ > absl::ZeroDuration()) {
    host_->complaint = "it reports more than its share of the database, so its figures wait";
  } else if (source_.clock_correction != 0) {
    host_->complaint =
        fmt::format("its clock is {} {}; the server corrects its times",
                    absl::FormatDuration(absl::Seconds(std::abs(source_.clock_correction))),
                    source_.clock_correction > 0 ? "behind" : "ahead");
  }
  return SaveStatus(turn.db, *host_, previous_epoch);
}

absl::Status Session::End(Turn& turn) {
  if (!host_) return absl::OkStatus();
  host_->streaming = false;
  RETURN_IF_ERROR(Save(host_->epoch, turn).status());
  if (!host_->ephemeral || flushed_) return absl::OkStatus();
  return AddGap(turn.db, host_->epoch,
                {host_->number, GapCause::kLeftUnflushed,
                 absl::ToUnixSeconds(host_->reported_through), absl::ToUnixSeconds(turn.now)});
}

absl::Status Session::Relabel(sql::Connection& db, const Host& host) {
  host_->labels = host.labels;
  host_->label_set = host.label_set;
  ASSIGN_OR_RETURN(source_.labels, LabelHistory(db, host));
  return absl::OkStatus();
}

}  // namespace secateur::server
