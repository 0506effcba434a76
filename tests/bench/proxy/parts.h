#pragma once

#include <string>
#include <vector>

#include "common/base/hash.h"
#include "tests/bench/proxy/stage.h"

// Each part prints a Markdown table, and throws if the agent did not prune and meter.
namespace secateur::bench {

struct Settings {
  std::vector<const Api*> apis;
  std::vector<size_t> body_bytes = {50'000, 200'000, 500'000, 2'000'000};
  int rounds = 5;
  int soak_seconds = 1800;
  int pause_seconds = 300;
  std::string node;
  std::string portkey_script;
  uint64_t seed = 0;

  Workload WorkloadOf(const Api& api, size_t size, Loader loader = Loader::kAbsent) const {
    return {api, size, Mix(Mix(seed, size), Hash(api.name)), /*conversations=*/8, loader};
  }
};

void CompareRequests(const Settings& settings, Tls tls);
void CompareTunnels(const Settings& settings);
void CompareListCounts(const Settings& settings);
void MeasureNewToolSets(const Settings& settings);
void ComparePortkey(const Settings& settings);
void CompareStreams(const Settings& settings);
void MeasureHugeRequest();
void CompareAfterPause(const Settings& settings);
void Soak(const Settings& settings);

}  // namespace secateur::bench
