#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/sql/database.h"
#include "secateur/v1/pricing.pb.h"
#include "server/fleet/session.h"
#include "server/fleet/view.h"

namespace secateur::server {

// A serialised ConnectResponse, which many streams may quota.
using Frame = std::shared_ptr<const std::string>;

// The transport's end of one stream. No call blocks, and all do nothing once the stream has ended.
class Peer {
 public:
  virtual ~Peer() = default;
  virtual void Send(Frame frame) = 0;
  // Lets the agent's next message in. Until then it waits on the agent's side.
  virtual void ReadNext() = 0;
  // After what was sent.
  virtual void Close(absl::Status status) = 0;
};

// Counted since this server started.
struct HubCounters {
  std::atomic<int64_t> streams = 0;
  std::atomic<int64_t> batches = 0;
  std::atomic<int64_t> duplicate_batches = 0;
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> configs_sent = 0;
  std::atomic<int64_t> database_failures = 0;
  // Now, by Session::doubts_own_clock.
  std::atomic<int64_t> hosts_disputing_clock = 0;
};

// All the agents' streams on one server.
//
// Thousands of agents each send a little every few seconds and must hear of a change at once, while
// a commit costs a sync and any server may be killed or be one of several. So the hub works in
// steps. Each step reads the database's change counter, sends a config to every host whose config
// that changed, and handles the messages that have arrived in one shared transaction.
//
// What always holds: the hub knows nothing that the database does not, so it can die at any moment;
// an agent is answered only after the commit; and a stream has one message here at a time, so a
// busy host waits on its own side. For one thread; Step blocks.
class Hub {
 public:
  // With one certificate. Each may hold a message in memory, so past this the oldest goes.
  static constexpr size_t kMaxStreamsOfAHost = 16;

  // `database` is borrowed.
  explicit Hub(sql::Database& database) : database_(database) {}

  // `stream` is any number not used before. The transport reads the first message unasked.
  void Open(int64_t stream, std::shared_ptr<Peer> peer, pki::HostCertificate certificate,
            absl::Time now);
  void Receive(int64_t stream, v1::ConnectRequest request);
  void Closed(int64_t stream);

  // Handles what has arrived, and sends each host its config if that changed.
  // Call it after events, after a change, and every second. True if there is more to do at once.
  bool Step(absl::Time now);

  // Ends every stream, and records that.
  void Shutdown(absl::Time now);

  const HubCounters& counters() const { return counters_; }

 private:
  // All streams with one host's certificate, oldest first, and what they may cost together.
  struct HostStreams {
    HostQuota quota;
    std::vector<int64_t> streams;
  };

  struct Stream {
    std::shared_ptr<Peer> peer;
    HostStreams* owner;
    Session session;
    absl::Time heard;
    std::optional<v1::ConnectRequest> waiting;
    std::string sent_config;
    std::string sent_pricing;
  };
  using Handled = std::vector<std::pair<int64_t, Outcome>>;

  absl::Status Refresh(sql::Connection& db, absl::Time now);
  void Enqueue(int64_t id, const Stream& stream);
  // One transaction: for `routine_` and `ended_`, or for `exclusive_`.
  void HandleMessages(bool routine, absl::Time now);
  absl::Status HandleSome(bool routine, Transaction& transaction, Handled& handled);
  // Leaves up to `most` at the front of the queue that may be handled now, and returns how many.
  size_t Admit(std::deque<int64_t>& queue, size_t most, absl::Time now);
  void Answer(int64_t id, const Outcome& outcome);
  void PushConfigs();
  Frame FrameFor(const std::shared_ptr<const v1::Config>& config, bool with_pricing);
  void Sweep(absl::Time now);
  // `record` is whether the database is to hear that the session ended.
  void Drop(int64_t id, const absl::Status& status, bool record = true);
  void LogFailure(const absl::Status& failure, absl::Time now);

  sql::Database& database_;
  HubCounters counters_;

  std::map<int64_t, Stream> streams_;
  std::unordered_map<int64_t, int64_t> stream_of_host_;
  std::unordered_map<std::string, HostStreams> hosts_;
  // Streams with a message waiting, by Session::IsRoutine; those that are put off for a second;
  // streams that may need a config; and sessions whose end is yet to be recorded.
  std::deque<int64_t> routine_;
  std::deque<int64_t> exclusive_;
  std::vector<int64_t> held_;
  std::deque<int64_t> stale_;
  std::vector<Session> ended_;

  std::optional<FleetView> view_;
  int64_t change_ = 0;
  // After a failure the database may be another, with the same number for another change.
  bool trusts_change_ = false;
  std::string pricing_version_;
  v1::Pricing pricing_;
  std::map<std::pair<const v1::Config*, bool>, Frame> frames_;
  absl::Time last_sweep_ = absl::InfinitePast();
  absl::Time last_logged_ = absl::InfinitePast();
};

}  // namespace secateur::server
