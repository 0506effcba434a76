#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <stdexcept>
#include <vector>

#include "common/rpc/client.h"
#include "common/system/worker.h"
#include "secateur/v1/ledger.pb.h"
#include "secateur/v1/link.pb.h"
#include "tests/harness/harness.h"

namespace secateur::bench {

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

double SecondsSince(absl::Time start);

// One minute of a busy host: five kinds of traffic, and evidence of 40 tools and a list revision.
v1::Report BusyMinute(int host, int64_t time, bool with_evidence);

// Agents that have enrolled, each with a connection of its own. They acknowledge each config, send
// heartbeats, reconnect and send again what was not stored as real ones do, but have no disk and no
// proxy.
class Crowd {
 public:
  // What a host's batch holds. `index` counts from 0 in each Feed.
  using MakeReport = std::function<v1::Report(int host, int64_t index)>;
  struct Diet {
    MakeReport report;
    // For each host.
    int64_t batches = 0;
    int batches_an_upload = 1;
    // Zero sends each upload as soon as the last is acknowledged.
    absl::Duration interval;
  };

  Crowd(const std::string& server, const std::string& join_token, int size);
  ~Crowd();

  // Starts them all at once, and waits until each has its config.
  void Connect();
  void WaitUntilConnected() const;

  // Starts uploads. The last Feed must have been acknowledged.
  void Feed(Diet diet);
  // Sends no more, and waits for what is in flight.
  void StopFeeding();
  // Spreads the next heartbeats over `interval`, and keeps to it.
  void BeatEvery(absl::Duration interval);
  bool fed() const { return hungry_ == 0; }

  std::atomic<int> connected = 0;
  std::atomic<int> configs_acknowledged = 0;
  // Configs whose version was not the one that their agent ran.
  std::atomic<int> configs_changed = 0;
  std::atomic<int64_t> config_bytes = 0;
  std::atomic<int64_t> heartbeats = 0;
  // Of acknowledged batches.
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> micros = 0;
  std::atomic<int64_t> uploads = 0;

 private:
  struct Agent;

  void Tend();
  void Dial(Agent& agent);
  void Hear(Agent& agent, const std::string& bytes);
  void Acknowledge(Agent& agent, const google::protobuf::RepeatedPtrField<v1::Cursor>& cursors);
  void Upload(Agent& agent);

  std::vector<std::unique_ptr<Agent>> agents_;
  Diet diet_;
  std::atomic<int64_t> heartbeat_milliseconds_;
  std::atomic<bool> fasting_ = false;
  std::atomic<int> hungry_ = 0;
  std::mt19937_64 random_{1};
  std::unique_ptr<Worker> tending_;
};

}  // namespace secateur::bench
