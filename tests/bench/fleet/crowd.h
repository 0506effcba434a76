#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <stdexcept>
#include <vector>

#include "common/base/periodic.h"
#include "common/rpc/client.h"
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

// `secateur server` on the last core, with this process on the first.
struct Stage {
  Stage();
  void Restart();

  testing::Home home;
  std::unique_ptr<testing::ServerProcess> server;
  std::unique_ptr<rpc::Client> admin;
};

// Agents that have enrolled, each with a connection of its own. They acknowledge each config, send
// heartbeats and reconnect as real ones do, but have no disk and no proxy.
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

  Crowd(Stage& stage, int size);
  ~Crowd();

  // Starts them all at once, and waits until each has its config.
  void Connect();
  void WaitUntilConnected() const;

  // Starts uploads. The last Feed must have been acknowledged.
  void Feed(Diet diet);
  // Sends no more, and waits for what is in flight.
  void StopFeeding();
  bool fed() const { return hungry_ == 0; }

  std::atomic<int> connected = 0;
  std::atomic<int> configs_acknowledged = 0;
  std::atomic<int64_t> config_bytes = 0;
  // Of acknowledged batches.
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> micros = 0;
  std::atomic<int64_t> uploads = 0;

 private:
  struct Agent;

  void Tend();
  void Dial(Agent& agent);
  void Hear(Agent& agent, const std::string& bytes);
  void Upload(Agent& agent);

  std::vector<std::unique_ptr<Agent>> agents_;
  Diet diet_;
  std::atomic<bool> fasting_ = false;
  std::atomic<int> hungry_ = 0;
  std::mt19937_64 random_{1};
  std::unique_ptr<Periodic> tending_;
};

// The parts of the benchmark. Each prints its figures.
void MeasureStreams(int agents);
void MeasureLedger(int hosts);
void MeasureDisk();

}  // namespace secateur::bench
