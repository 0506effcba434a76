#include "cli/tools/tally.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/rules/catalog.h"

namespace secateur::scan {

Tally::Tally(absl::Time since)
    : since_(since),
      since_in_utc_(absl::FormatTime("%E4Y-%m-%dT%H:%M:%S", std::max(since, absl::UnixEpoch()),
                                     absl::UTCTimeZone())) {}

bool Tally::InWindow(std::string_view time) const {
  // Clients write UTC, which sorts as text.
  if (since_ == absl::InfinitePast() || (time.ends_with('Z') && time >= since_in_utc_)) return true;
  absl::Time parsed;
  return !absl::ParseTime(absl::RFC3339_full, {time.data(), time.size()}, &parsed, nullptr) ||
         parsed >= since_;
}

void Tally::AddCall(std::string_view id, const std::string& tool) {
  if (tool.empty()) return;
  auto& [name, count] = *calls_.try_emplace(tool).first;
  if (id.empty() || tools_by_call_.emplace(Mix(Hash(id), Hash(tool)), &name).second) ++count;
}

void Tally::AddOffer(const std::string& tool, std::string_view definition) {
  if (tool.empty()) return;
  std::string& known = offered_[tool];
  if (definition.size() > known.size()) known = definition;
}

void Tally::AddMentions(std::string_view text) {
  for (const auto& [client, tools] : catalog::Clients()) {
    for (const std::string& tool : tools.optional) {
      if (text.find(tool) != std::string_view::npos) mentioned_.insert(tool);
    }
  }
}

int64_t Tally::CallCount() const {
  int64_t count = 0;
  for (const auto& [tool, calls] : calls_) count += calls;
  return count;
}

void Tally::Merge(const Tally& other) {
  std::map<const std::string*, std::pair<const std::string, int64_t>*> own;
  for (const auto& [tool, count] : other.calls_) {
    own[&tool] = &*calls_.try_emplace(tool).first;
    own[&tool]->second += count;
  }
  tools_by_call_.reserve(tools_by_call_.size() + other.tools_by_call_.size());
  for (const auto& [call, tool] : other.tools_by_call_) {
    auto& [name, count] = *own[tool];
    if (!tools_by_call_.emplace(call, &name).second) --count;
  }
  for (const auto& [tool, definition] : other.offered_) AddOffer(tool, definition);
  mentioned_.insert(other.mentioned_.begin(), other.mentioned_.end());
  unknown_files.insert(other.unknown_files.begin(), other.unknown_files.end());
  files += other.files;
  bytes += other.bytes;
  damaged_lines += other.damaged_lines;
  if (other.damaged_lines > 0) damaged_file = other.damaged_file;
}

}  // namespace secateur::scan
