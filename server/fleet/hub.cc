#include "server/fleet/hub.h"

#include "common/base/log.h"
#include "common/base/status.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

// One step's bounds, so that a change never waits long behind figures, and a large config is not
// buffered for the whole fleet at once.
constexpr int64_t kMaxWorkAStep = 8 << 20;
constexpr size_t kMaxMessagesAStep = 2000;
constexpr size_t kMaxPushBytesAStep = 16 << 20;

Frame ToFrame(const v1::ConnectResponse& response) {
  return std::make_shared<const std::string>(response.SerializeAsString());
}

}  // namespace

void Hub::Open(int64_t stream, std::shared_ptr<Peer> peer, pki::HostCertificate certificate,
               absl::Time now) {
  streams_.emplace(
      stream,
      Stream{.peer = std::move(peer), .session = Session(std::move(certificate)), .heard = now});
  ++counters_.streams;
}

void Hub::Receive(int64_t stream, v1::ConnectRequest request) {
  if (const auto found = streams_.find(stream); found != streams_.end()) {
    found->second.waiting = std::move(request);
    ready_.push_back(stream);
  }
}

void Hub::Closed(int64_t stream) { Drop(stream, absl::OkStatus()); }

bool Hub::Step(absl::Time now) {
  if (absl::AbsDuration(now - last_sweep_) >= absl::Seconds(1)) Sweep(now);
  const absl::Status refreshed =
      database_.Read([&](sql::Connection& db) { return Refresh(db, now); });
  if (!refreshed.ok()) Complain(refreshed, now);
  PushConfigs();
  HandleMessages(now);
  return !ready_.empty() || (view_ && !stale_.empty());
}

void Hub::Shutdown(absl::Time now) {
  while (!streams_.empty()) Drop(streams_.begin()->first, absl::UnavailableError("it is stopping"));
  HandleMessages(now);
}

absl::Status Hub::Refresh(sql::Connection& db, absl::Time now) {
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(db));
  if (view_ && settings.change == change_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Host> changed, HostsChangedSince(db, change_));
  for (const Host& host : changed) {
    const auto stream = stream_of_host_.find(host.number);
    if (stream == stream_of_host_.end()) continue;
    if (host.revoked) {
      Drop(stream->second, absl::PermissionDeniedError("host " + host.name + " was revoked"));
    } else {
      RETURN_IF_ERROR(streams_.at(stream->second).session.Relabel(db, host));
    }
  }
  ASSIGN_OR_RETURN(FleetView view, FleetView::Load(db, staged_, now));
  if (settings.pricing_version != pricing_version_) {
    ASSIGN_OR_RETURN(pricing_, GetPricing(db));
    pricing_version_ = settings.pricing_version;
  }
  view_ = std::move(view);
  change_ = settings.change;
  frames_.clear();
  stale_.clear();
  for (const auto& [id, stream] : streams_) stale_.push_back(id);
  return absl::OkStatus();
}

void Hub::HandleMessages(absl::Time now) {
  if (ready_.empty() && ended_.empty()) return;
  Handled handled;
  const absl::Status stored = database_.Write([&](sql::Connection& db) -> absl::Status {
    // So that no figure is booked under labels, or for a host, that an operator has just changed.
    RETURN_IF_ERROR(Refresh(db, now));
    Ingest ingest(db, now);
    Turn turn{.db = db, .ingest = ingest, .now = now};
    for (Session& session : ended_) RETURN_IF_ERROR(session.End(turn));
    RETURN_IF_ERROR(HandleSome(turn, handled));
    return ingest.Finish();
  });
  ended_.clear();
  if (stored.ok()) {
    for (const auto& [id, outcome] : handled) Answer(id, outcome);
    return;
  }
  // Each agent learns what was stored after all when it comes back.
  Complain(stored, now);
  const absl::Status failure = absl::UnavailableError("its database is failing; see its log");
  for (const auto& [id, outcome] : handled) Drop(id, failure, /*record=*/false);
  for (const int64_t id : std::exchange(ready_, {})) Drop(id, failure, /*record=*/false);
}

absl::Status Hub::HandleSome(Turn& turn, Handled& handled) {
  int64_t work = 0;
  while (!ready_.empty() && work < kMaxWorkAStep && handled.size() < kMaxMessagesAStep) {
    const int64_t id = ready_.front();
    ready_.pop_front();
    const auto found = streams_.find(id);
    if (found == streams_.end()) continue;
    Stream& stream = found->second;
    stream.heard = turn.now;
    Share& share = shares_[stream.session.host_id()];
    if (share.work.Wait(turn.now) > absl::ZeroDuration()) {
      held_.push_back(id);
      continue;
    }
    Outcome& outcome = handled.emplace_back(id, Outcome()).second;
    ASSIGN_OR_RETURN(outcome, stream.session.Handle(*stream.waiting, share, turn));
    stream.waiting.reset();
    work += outcome.taken.cost.work;
  }
  return absl::OkStatus();
}

void Hub::Answer(int64_t id, const Outcome& outcome) {
  counters_.batches += outcome.taken.batches - outcome.taken.duplicates;
  counters_.duplicate_batches += outcome.taken.duplicates;
  counters_.rows += outcome.taken.rows;
  const auto found = streams_.find(id);
  if (found == streams_.end()) return;
  Stream& stream = found->second;
  if (outcome.reply) stream.peer->Send(ToFrame(*outcome.reply));
  if (!outcome.end.ok()) return Drop(id, outcome.end);
  if (outcome.reply && outcome.reply->has_welcome()) {
    const int64_t host = stream.session.host()->number;
    if (const auto earlier = stream_of_host_.find(host); earlier != stream_of_host_.end()) {
      Drop(earlier->second, absl::AbortedError("the host has connected again"), /*record=*/false);
    }
    stream_of_host_[host] = id;
    stream.sent_pricing = stream.session.pricing_version();
    stale_.push_back(id);
  }
  stream.peer->ReadNext();
}

void Hub::PushConfigs() {
  for (size_t bytes = 0; view_ && !stale_.empty() && bytes < kMaxPushBytesAStep;
       stale_.pop_front()) {
    const auto found = streams_.find(stale_.front());
    if (found == streams_.end() || found->second.session.host() == nullptr) continue;
    Stream& stream = found->second;
    const std::shared_ptr<const v1::Config> config = view_->ConfigFor(*stream.session.host());
    if (config->version() == stream.sent_config) continue;
    Frame frame = FrameFor(config, stream.sent_pricing != pricing_version_);
    stream.sent_config = config->version();
    stream.sent_pricing = pricing_version_;
    bytes += frame->size();
    stream.peer->Send(std::move(frame));
    ++counters_.configs_sent;
  }
}

Frame Hub::FrameFor(const std::shared_ptr<const v1::Config>& config, bool with_pricing) {
  Frame& frame = frames_[{config.get(), with_pricing}];
  if (!frame) {
    v1::ConnectResponse response;
    *response.mutable_config() = *config;
    if (with_pricing) *response.mutable_config()->mutable_pricing() = pricing_;
    frame = ToFrame(response);
  }
  return frame;
}

void Hub::Sweep(absl::Time now) {
  last_sweep_ = now;
  ready_.insert(ready_.end(), held_.begin(), held_.end());
  held_.clear();
  std::vector<int64_t> silent;
  for (const auto& [id, stream] : streams_) {
    if (now - stream.heard > kLongestSilence && !stream.waiting) silent.push_back(id);
  }
  for (const int64_t id : silent) Drop(id, absl::AbortedError("the host's heartbeats stopped"));
  std::erase_if(shares_, [&](const auto& entry) {
    return entry.second.work.IsFull(now) && entry.second.storage.IsFull(now);
  });
}

void Hub::Drop(int64_t id, const absl::Status& status, bool record) {
  auto node = streams_.extract(id);
  if (node.empty()) return;
  --counters_.streams;
  Stream& stream = node.mapped();
  stream.peer->Close(status);
  const Host* host = stream.session.host();
  const auto own = host != nullptr ? stream_of_host_.find(host->number) : stream_of_host_.end();
  if (own == stream_of_host_.end() || own->second != id) return;
  stream_of_host_.erase(own);
  if (record) ended_.push_back(std::move(stream.session));
}

void Hub::Complain(const absl::Status& failure, absl::Time now) {
  ++counters_.database_failures;
  if (absl::AbsDuration(now - last_complaint_) < absl::Seconds(10)) return;
  last_complaint_ = now;
  log::Error("{}; agents keep their figures until the database works again", Message(failure));
}

}  // namespace secateur::server
