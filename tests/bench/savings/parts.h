#pragma once

#include <cstdint>

// Each part prints its tables.
namespace secateur::bench {

struct Scale {
  // The policies were tuned on seeds under 1000.
  uint64_t seed = 1000;
  // For keep-warm alone. The table of workloads has one host of each kind.
  int hosts = 4;
  // In a developer's month.
  int sessions = 60;
};

// The bill saved on four workloads, and the agent's figures against it, for each lever.
void Table(const Scale& scale);
// Keep-warm alone, against the best fixed policy in hindsight.
void KeepWarm(const Scale& scale);
// The hosts on which the cache levers can gain least.
void Worst(const Scale& scale);
// How many of the wasted dollars get their true cause.
void Causes(const Scale& scale);

inline double Percent(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace secateur::bench
