#include "server/fleet/hub.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/system/log.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

// One step's bounds, so that a change never waits long behind figures, and a large config is not
// buffered for the whole fleet at once.
constexpr int64_t kMaxWorkAStep = 8 << 20;
constexpr size_t kMaxRoutineAStep = 2000;
// These take round trips of their own, during which every replica waits.
constexpr size_t kMaxExclusiveAStep = 200;
constexpr size_t kMaxPushBytesAStep = 16 << 20;
// Routine messages whose reads share a round trip. Their rows fit in a socket's buffer.
constexpr size_t kMessagesAtOnce = 40;
constexpr absl::Duration kClockJump = absl::Seconds(90);

Frame ToFrame(const v1::ConnectResponse& response) {
  return std::make_shared<const std::string>(response.SerializeAsString());
}

}  // namespace

void Hub::Open(int64_t stream, std::shared_ptr<Peer> peer, pki::HostCertificate certificate,
               absl::Time now) {
  HostStreams& owner = hosts_[certificate.host_id];
  if (owner.streams.size() == kMaxStreamsOfAHost) {
    const bool first_is_welcome = streams_.at(owner.streams[0]).session.host() != nullptr;
    Drop(owner.streams[first_is_welcome ? 1 : 0],
         absl::ResourceExhaustedError("the host has opened too many streams"));
  }
  owner.streams.push_back(stream);
  streams_.emplace(stream, Stream{.peer = std::move(peer),
                                  .owner = &owner,
                                  .session = Session(std::move(certificate)),
                                  .heard = now});
  ++counters_.streams;
}

void Hub::Receive(int64_t stream, v1::ConnectRequest request) {
  if (const auto found = streams_.find(stream); found != streams_.end()) {
    found->second.waiting = std::move(request);
    Enqueue(stream, found->second);
  }
}

void Hub::Closed(int64_t stream) { Drop(stream, absl::OkStatus()); }

bool Hub::Step(absl::Time now) {
  if (absl::AbsDuration(now - last_sweep_) >= absl::Seconds(1)) Sweep(now);
  const absl::Status refreshed =
      database_.Read([&](sql::Connection& db) { return Refresh(db, now); });
  if (!refreshed.ok()) LogFailure(refreshed, now);
  PushConfigs();
  HandleMessages(/*routine=*/true, now);
  HandleMessages(/*routine=*/false, now);
  return !routine_.empty() || !exclusive_.empty() || (view_ && !stale_.empty());
}

void Hub::Shutdown(absl::Time now) {
  while (!streams_.empty()) Drop(streams_.begin()->first, absl::UnavailableError("it is stopping"));
  HandleMessages(/*routine=*/true, now);
}

absl::Status Hub::Refresh(sql::Connection& db, absl::Time now) {
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(db));
  if (trusts_change_ && settings.change == change_) return absl::OkStatus();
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
  ASSIGN_OR_RETURN(FleetView view, FleetView::Load(db));
  RETURN_IF_ERROR(view.LoadHistory(db, now));
  if (settings.pricing_version != pricing_version_) {
    ASSIGN_OR_RETURN(pricing_, GetPricing(db));
    pricing_version_ = settings.pricing_version;
  }
  view_ = std::move(view);
  change_ = settings.change;
  trusts_change_ = true;
  frames_.clear();
  stale_.clear();
  for (const auto& [id, stream] : streams_) stale_.push_back(id);
  return absl::OkStatus();
}

void Hub::Enqueue(int64_t id, const Stream& stream) {
  (stream.session.IsRoutine(*stream.waiting) ? routine_ : exclusive_).push_back(id);
}

void Hub::HandleMessages(bool routine, absl::Time now) {
  std::deque<int64_t>& queue = routine ? routine_ : exclusive_;
  if (queue.empty() && (!routine || ended_.empty())) return;
  Handled handled;
  size_t ends = 0;
  const auto work = [&](sql::Connection& db) -> absl::Status {
    // So that no figure is booked under labels, or for a host, that an operator has just changed.
    RETURN_IF_ERROR(Refresh(db, now));
    Ingest ingest(db, now);
    Transaction transaction{.db = db, .ingest = ingest, .now = now};
    if (routine) {
      ends = ended_.size();
      for (const Session& session : ended_) session.Expect({}, {}, transaction);
      for (const Session& session : ended_) RETURN_IF_ERROR(session.End(transaction));
    }
    RETURN_IF_ERROR(HandleSome(routine, transaction, handled));
    return ingest.Finish();
  };
  const absl::Status stored = routine ? database_.WriteAlongside(work) : database_.Write(work);
  if (stored.ok()) {
    ended_.erase(ended_.begin(), ended_.begin() + static_cast<ptrdiff_t>(ends));
    for (const auto& [id, outcome] : handled) Answer(id, outcome);
    return;
  }
  // Each agent learns what was stored after all when it comes back. Those that had no part in the
  // transaction keep their streams, which spares a database's restart a storm of handshakes.
  LogFailure(stored, now);
  const absl::Status failure = absl::UnavailableError("its database is failing; see its log");
  for (const auto& [id, outcome] : handled) Drop(id, failure, /*record=*/false);
  held_.insert(held_.end(), queue.begin(), queue.end());
  queue.clear();
}

absl::Status Hub::HandleSome(bool routine, Transaction& transaction, Handled& handled) {
  std::deque<int64_t>& queue = routine ? routine_ : exclusive_;
  const size_t most = routine ? kMaxRoutineAStep : kMaxExclusiveAStep;
  // What one hello changes, the next may have to see.
  const size_t at_once = routine ? kMessagesAtOnce : 1;
  // A remote database finds the rows of the next messages while these are handled.
  const size_t ahead = routine ? kMessagesAtOnce : 0;
  size_t expected = 0;
  for (int64_t work = 0; !queue.empty() && work < kMaxWorkAStep && handled.size() < most;) {
    const size_t admitted = Admit(queue, at_once + ahead, transaction.now);
    for (; expected < admitted; ++expected) {
      const Stream& stream = streams_.at(queue[expected]);
      stream.session.Expect(*stream.waiting, stream.owner->quota, transaction);
    }
    const size_t count = std::min(admitted, at_once);
    expected = admitted - count;
    for (size_t i = 0; i < count && work < kMaxWorkAStep; ++i) {
      auto& [id, outcome] = handled.emplace_back(queue.front(), Outcome());
      queue.pop_front();
      Stream& stream = streams_.at(id);
      ASSIGN_OR_RETURN(outcome,
                       stream.session.Handle(*stream.waiting, stream.owner->quota, transaction));
      stream.waiting.reset();
      work += outcome.taken.cost.work;
    }
  }
  return absl::OkStatus();
}

size_t Hub::Admit(std::deque<int64_t>& queue, size_t most, absl::Time now) {
  auto next = queue.begin();
  while (next != queue.end() && std::cmp_less(next - queue.begin(), most)) {
    const auto found = streams_.find(*next);
    if (found != streams_.end()) {
      found->second.heard = now;
      if (found->second.owner->quota.work.Wait(now) == absl::ZeroDuration()) {
        ++next;
        continue;
      }
      held_.push_back(*next);
    }
    next = queue.erase(next);
  }
  return next - queue.begin();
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
    const auto& [config, digest] = view_->DeliveryFor(*stream.session.host());
    if (digest == stream.sent_config) continue;
    Frame frame = FrameFor(config, stream.sent_pricing != pricing_version_);
    stream.sent_config = digest;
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
  if (now < last_sweep_ - kClockJump) {
    // Each stream corrects its host's times by how the clocks stood at its hello.
    while (!streams_.empty()) {
      Drop(streams_.begin()->first, absl::AbortedError("the server's clock was set back"));
    }
    hosts_.clear();
  }
  last_sweep_ = now;
  for (const int64_t id : std::exchange(held_, {})) {
    const auto found = streams_.find(id);
    if (found == streams_.end()) continue;
    found->second.session.NoteDelay();
    Enqueue(id, found->second);
  }
  std::vector<int64_t> silent;
  int64_t disputes = 0;
  for (const auto& [id, stream] : streams_) {
    if (now - stream.heard > kLongestSilence && !stream.waiting) silent.push_back(id);
    disputes += stream.session.doubts_own_clock() ? 1 : 0;
  }
  counters_.hosts_disputing_clock = disputes;
  for (const int64_t id : silent) Drop(id, absl::AbortedError("the host's heartbeats stopped"));
  std::erase_if(hosts_, [&](const auto& entry) {
    const HostStreams& owner = entry.second;
    return owner.streams.empty() && owner.quota.work.IsFull(now) && owner.quota.storage.IsFull(now);
  });
}

void Hub::Drop(int64_t id, const absl::Status& status, bool record) {
  auto node = streams_.extract(id);
  if (node.empty()) return;
  --counters_.streams;
  Stream& stream = node.mapped();
  std::erase(stream.owner->streams, id);
  stream.peer->Close(status);
  const Host* host = stream.session.host();
  const auto own = host != nullptr ? stream_of_host_.find(host->number) : stream_of_host_.end();
  if (own == stream_of_host_.end() || own->second != id) return;
  stream_of_host_.erase(own);
  if (record) ended_.push_back(std::move(stream.session));
}

void Hub::LogFailure(const absl::Status& failure, absl::Time now) {
  ++counters_.database_failures;
  trusts_change_ = false;
  if (absl::AbsDuration(now - last_logged_) < absl::Seconds(10)) return;
  last_logged_ = now;
  log::Error("{}; agents keep their figures until the database works again", Message(failure));
}

}  // namespace secateur::server
