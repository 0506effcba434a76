#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/audit/measure.h"

namespace secateur::audit {

// A tool or skill whose size differs from the baseline's. 0 stands for absent.
struct Growth {
  std::string name;
  int64_t before = 0;
  int64_t after = 0;
};

struct Comparison {
  int64_t total_before = 0;
  // What grew most first.
  std::vector<Growth> changes;
};

// `baseline` is what `tools audit --json` printed. Names are matched across sources, whose paths
// differ from one checkout to the next.
absl::StatusOr<Comparison> Compare(std::string_view baseline, std::span<const SourceCost> sources);

}  // namespace secateur::audit
