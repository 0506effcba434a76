#include "agent/uplink/link_protocol.h"

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/schema.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxTroubleBytes = 4000;
constexpr int64_t kLongestPauseSeconds = 3600;

// Leaves out the backlog, which uploads report.
std::string News(v1::Heartbeat heartbeat) {
  heartbeat.clear_backlog();
  return heartbeat.SerializeAsString();
}

}  // namespace

LinkProtocol::LinkProtocol(Parts parts, v1::Hello introduction, absl::Time now)
    : parts_(std::move(parts)),
      next_check_(now + parts_.report_interval),
      next_heartbeat_(now + kHeartbeatInterval) {
  v1::ConnectRequest request;
  v1::Hello& hello = *request.mutable_hello() = std::move(introduction);
  hello.set_time(absl::ToUnixSeconds(now));
  hello.set_reads_history(true);
  hello.set_epoch(parts_.outbox.epoch());
  hello.set_pricing_version(parts_.keeper.pricing_version());
  const absl::StatusOr<std::vector<v1::Holding>> holdings = parts_.outbox.Holdings();
  disk_ = holdings.status();
  for (const v1::Holding& holding : holdings.value_or(parts_.outbox.BareHoldings())) {
    *hello.add_holdings() = holding;
  }
  *hello.mutable_heartbeat() = MakeHeartbeat();
  last_heartbeat_ = News(hello.heartbeat());
  parts_.send(request);
}

void LinkProtocol::Receive(v1::ConnectResponse response, absl::Time now) {
  if (response.has_welcome()) {
    welcome_ = std::move(*response.mutable_welcome());
    unsaved_cursors_.Swap(welcome_->mutable_cursors());
  } else if (response.has_config()) {
    parts_.keeper.Offer(std::move(*response.mutable_config()));
    configured_ = true;
    next_check_ = now;
  } else if (response.has_receipt() && in_flight_) {
    const v1::Receipt& receipt = response.receipt();
    unsaved_cursors_ = receipt.cursors();
    paused_until_ = now + absl::Seconds(std::min(receipt.retry_in_seconds(), kLongestPauseSeconds));
    const bool all_taken = std::ranges::all_of(in_flight_->batches(), [&](const v1::Batch& batch) {
      return std::ranges::any_of(receipt.cursors(), [&](const v1::Cursor& cursor) {
        return cursor.epoch() == batch.epoch() && cursor.sequence() >= batch.sequence();
      });
    });
    const bool drained = all_taken && in_flight_->backlog() == 0;
    if (drained && in_flight_->last()) flushing_ = false;
    if (!drained) next_upload_ = now;
    in_flight_.reset();
  }
}

absl::Time LinkProtocol::Advance(absl::Time now) {
  if (!welcome_) return absl::InfiniteFuture();
  if (!unsaved_cursors_.empty()) {
    disk_ = parts_.outbox.Acknowledge(unsaved_cursors_);
    if (disk_.ok()) unsaved_cursors_.Clear();
  }
  if (!in_flight_ && unsaved_cursors_.empty() && now >= paused_until_ &&
      (flushing_ || now >= next_upload_)) {
    SendUpload(now);
  }
  if (now >= next_check_ || now >= next_heartbeat_) {
    // In step with the uploads, so that both take one wake-up.
    next_check_ = next_upload_ > now ? next_upload_ : now + parts_.report_interval;
    v1::ConnectRequest request;
    *request.mutable_heartbeat() = MakeHeartbeat();
    std::string news = News(request.heartbeat());
    if (news != last_heartbeat_ || now >= next_heartbeat_) {
      last_heartbeat_ = std::move(news);
      next_heartbeat_ = now + kHeartbeatInterval;
      parts_.send(request);
    }
  }
  const absl::Time next = std::min(next_check_, next_heartbeat_);
  return next_upload_ > now ? std::min(next, next_upload_) : next;
}

void LinkProtocol::Flush() {
  flushing_ = true;
  if (in_flight_) in_flight_->set_last(false);
}

void LinkProtocol::SendUpload(absl::Time now) {
  next_upload_ = now + parts_.report_interval;
  absl::StatusOr<v1::Upload> upload = parts_.outbox.NextUpload();
  disk_ = upload.status();
  if (!upload.ok() || (upload->batches().empty() && !flushing_)) return;
  upload->set_last(flushing_);
  v1::ConnectRequest request;
  *request.mutable_upload() = *std::move(upload);
  parts_.send(request);
  in_flight_ = std::move(*request.mutable_upload());
  for (v1::Batch& batch : *in_flight_->mutable_batches()) batch.clear_report();
}

v1::Heartbeat LinkProtocol::MakeHeartbeat() {
  v1::Heartbeat heartbeat = parts_.keeper.verdict();
  const HostFacts facts = parts_.facts ? parts_.facts() : HostFacts();
  const absl::StatusOr<int64_t> backlog = parts_.outbox.Backlog();
  // When in doubt, the server should not think that it has everything.
  heartbeat.set_backlog(std::max<int64_t>(backlog.value_or(1), unsaved_cursors_.empty() ? 0 : 1));
  heartbeat.set_bound_conversations(facts.bound_conversations);
  if (facts.overrides.ByteSizeLong() > 0) *heartbeat.mutable_overrides() = facts.overrides;
  std::vector<std::string> troubles = {heartbeat.trouble(), facts.trouble,
                                       std::string(Message(disk_))};
  std::erase(troubles, "");
  heartbeat.set_trouble(rpc::AsText(Join(troubles, "; "), kMaxTroubleBytes));
  return heartbeat;
}

}  // namespace secateur::agent
