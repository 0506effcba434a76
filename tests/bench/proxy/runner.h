#pragma once

#include <string>
#include <vector>

#include "tests/bench/proxy/samples.h"
#include "tests/bench/proxy/stage.h"

namespace secateur::bench {

// One proxy's share of a comparison: the same requests as the others get, a round at a time.
class Runner {
 public:
  // Without a proxy, the requests go straight to the sink.
  Runner(Stage& stage, const Target& target, const Contender* proxy, Workload workload);

  void Round(size_t requests);
  // Once all have had their round, so that work left for later is charged too. The first round
  // only warms up.
  void Settle();

  std::string BodyCell() const;
  std::string CutCell() const;

  // By round.
  Samples cpu;
  Samples medians;
  Samples latencies;
  int64_t sent = 0;
  int64_t shortened = 0;
  uint64_t sent_bytes = 0;
  uint64_t received_bytes = 0;

 private:
  Stage& stage_;
  Caller caller_;
  const Contender* proxy_;
  Workload workload_;
  bool warm_ = false;
  size_t last_round_ = 0;
  double used_ = 0;
};

size_t RequestsInARound(size_t body_bytes);
void Race(const std::vector<Runner*>& runners, int rounds, size_t requests);

// What the agent does once, such as loading its tokenizer, follows its first requests by a second.
// Returns how many requests it sent.
int64_t WarmUp(const Contender& agent);

// What the agent did to its latest request, if it has read any.
testing::Json LatestEvents(const Contender& agent);

// Throws unless each request was shortened.
void VerifyPruned(const Runner& agent);

}  // namespace secateur::bench
