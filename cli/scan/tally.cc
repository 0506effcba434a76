#include "cli/scan/tally.h"

#include "common/base/hash.h"

namespace secateur::scan {

bool Tally::InWindow(std::string_view time) const {
  absl::Time parsed;
  return since_ == absl::InfinitePast() ||
         !absl::ParseTime(absl::RFC3339_full, {time.data(), time.size()}, &parsed, nullptr) ||
         parsed >= since_;
}

void Tally::AddCall(std::string_view id, const std::string& tool) {
  if (tool.empty()) return;
  if (id.empty() || ids_.insert(Mix(Hash(id), Hash(tool))).second) ++calls_[tool];
}

void Tally::AddOffer(const std::string& tool, std::string_view definition) {
  if (tool.empty()) return;
  std::string& known = offered_[tool];
  if (definition.size() > known.size()) known = definition;
}

}  // namespace secateur::scan
