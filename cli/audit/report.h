#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/audit/baseline.h"
#include "cli/audit/measure.h"

namespace secateur::audit {

struct Report {
  std::vector<SourceCost> sources;
  // The model that `model_tokens` are by.
  std::string model;
  std::optional<Comparison> baseline;
  // Whether to show the rewrites themselves.
  bool diff = false;

  int64_t Total() const;
  std::string Text() const;
  std::string Json() const;
};

}  // namespace secateur::audit
