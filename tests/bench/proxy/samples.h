#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace secateur::bench {

using Samples = std::vector<double>;

inline double Quantile(Samples samples, double share) {
  std::ranges::sort(samples);
  return samples[static_cast<size_t>(share * static_cast<double>(samples.size() - 1))];
}

inline double Median(Samples samples) { return Quantile(std::move(samples), 0.5); }

inline double Mean(const Samples& samples) {
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

// The ratio of the means, then the lowest and highest ratio of a single round.
inline std::string Ratio(const Samples& over, const Samples& under) {
  Samples rounds;
  for (size_t i = 0; i < over.size(); ++i) rounds.push_back(over[i] / under[i]);
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", Mean(over) / Mean(under), Quantile(rounds, 0),
                     Quantile(rounds, 1));
}

}  // namespace secateur::bench
