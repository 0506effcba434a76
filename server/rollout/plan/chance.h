#pragma once

#include <algorithm>
#include <cstdint>

// How likely some figures are to come about by chance alone. All tests are one-sided.
namespace secateur::rollout {

struct Sample {
  Sample(int64_t conversations, int64_t hits) : size(std::max(conversations, hits)), hits(hits) {}
  double rate() const {
    return size == 0 ? 0 : static_cast<double>(hits) / static_cast<double>(size);
  }

  // A conversation can come to harm in a later step than the one in which it was counted.
  int64_t size;
  int64_t hits;
};

// Fisher's exact test: the chance that `a` gets this many of all the hits, or more. 1 unless its
// rate is higher by more than `margin`.
double ChanceOfExcess(Sample a, Sample b, double margin);

// The same against a known rate.
double ChanceOfExcess(Sample a, double rate, double margin);

// The chance that one side gets `own` events or fewer, and the other `others`, if each event falls
// to the first with probability `share`. The counts need not be whole.
double ChanceOfShortfall(double own, double others, double share);

}  // namespace secateur::rollout
