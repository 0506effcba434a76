#include "agent/dialect/answer.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "agent/dialect/loader.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxLabelBytes = 256;
constexpr size_t kMaxArgumentBytes = 16 << 10;
constexpr int64_t kMaxTokens = 1'000'000'000;
constexpr size_t kShortestMark = 16;
// Google's placeholder for a missing signature, in base64.
constexpr std::string_view kSkipSignature = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I";

// Counters and words have few digits and capitals; random ids have many of one or the other.
bool LooksRandom(std::string_view id) {
  const std::string_view head = id.substr(0, 64);
  return id.size() >= kShortestMark && (std::ranges::count_if(head, absl::ascii_isdigit) >= 4 ||
                                        std::ranges::count_if(head, absl::ascii_isupper) >= 4);
}

}  // namespace

void Answer::AddCall(std::string name, json::Value call_id, json::Value arguments) {
  if (!name.empty() && name.size() <= kMaxLabelBytes && calls.size() < kMaxCalls) {
    const bool loads = name.ends_with(kLoaderName) && arguments.Raw().size() <= kMaxArgumentBytes;
    call_details.push_back({CallKey(call_id), loads ? arguments.String() : ""});
    calls.push_back(std::move(name));
  }
  SetMark(item, call_id);
}

void Answer::SetModel(json::Value name) { SetLabel(model, name); }

pricing::Usage& Answer::Usage() {
  if (!usage) usage.emplace();
  if (usage->passes.empty()) usage->passes.emplace_back();
  return *usage;
}

bool Answer::FirstSight(uint64_t part) {
  if (seen.size() >= 2 * kMaxCalls || std::ranges::count(seen, part) > 0) return false;
  seen.push_back(part);
  return true;
}

uint64_t MarkKey(json::Value id) {
  std::string scratch;
  const std::string_view text = id.String(scratch);
  return LooksRandom(text) && !text.starts_with(kSkipSignature) ? Hash(text) : 0;
}

uint64_t CallKey(json::Value id) { return Hash(id.String()); }

void SetMark(uint64_t& key, json::Value id) {
  if (const uint64_t made = MarkKey(id); made != 0) key = made;
}

int64_t Count(json::Value count, int64_t otherwise) {
  const int64_t tokens = count.Int().value_or(-1);
  return tokens >= 0 && tokens <= kMaxTokens ? tokens : otherwise;
}

void SetLabel(std::string& text, json::Value value) {
  if (value.IsString() && !value.Is("") && value.Raw().size() <= kMaxLabelBytes) {
    text = value.String();
  }
}

}  // namespace secateur::agent
