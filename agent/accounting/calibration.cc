#include "agent/accounting/calibration.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/tokens/tokenizer.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxModels = 200;
// In a shorter prompt, the framing that a provider adds would outweigh the text.
constexpr int64_t kShortestSample = 500;
// Claude adds instructions to any request with tools. This is the least that its vendor documents.
constexpr int64_t kClaudePreamble = 286;
// Each sample fades the earlier ones by one part in this many.
constexpr int64_t kFade = 32;

// Tokenizers differ on code and prose in other ways than on definitions, so a sample counts by the
// fourth power of its tools' share.
int64_t Weight(int64_t tool_tokens, int64_t counted) {
  const int64_t percent = std::max<int64_t>(100 * tool_tokens / counted, 10);
  return percent * percent * percent * percent;
}

}  // namespace

Calibration::Calibration(const v1::AccountState& saved) {
  for (const v1::ModelScale& scale : saved.scales()) models_[scale.model()] = scale;
}

void Calibration::Save(v1::AccountState& state) const {
  for (const auto& [model, scale] : models_) *state.add_scales() = scale;
}

void Calibration::Learn(const RequestRecord& record, int64_t tool_tokens) {
  if (!record.prompt_sample || !record.usage || record.usage->passes.size() != 1 ||
      record.usage->web_searches > 0) {
    return;
  }
  const int64_t counted = tool_tokens + tokens::O200k().Count(*record.prompt_sample);
  const bool preamble = tool_tokens > 0 && record.model.find("claude") != std::string::npos;
  const int64_t billed = record.usage->passes[0].tokens.Prompt() - (preamble ? kClaudePreamble : 0);
  // No tokenizer is this far from o200k: something else was billed, or was not.
  if (counted < kShortestSample || 2 * billed < counted || billed > 2 * counted) return;

  const uint64_t model = Hash(record.model);
  if (models_.size() == kMaxModels && !models_.contains(model)) {
    models_.erase(std::ranges::min_element(
        models_, {}, [](const auto& entry) { return entry.second.samples(); }));
  }
  v1::ModelScale& scale = models_[model];
  scale.set_model(model);
  const int64_t weight = Weight(tool_tokens, counted);
  scale.set_billed(scale.billed() - scale.billed() / kFade + weight * billed / counted);
  scale.set_counted(scale.counted() - scale.counted() / kFade + weight);
  scale.set_samples(scale.samples() + 1);
}

Scale Calibration::For(const std::string& model) const {
  const auto known = models_.find(Hash(model));
  if (known == models_.end() || known->second.counted() <= 0) return {};
  return {known->second.billed() * 1'000'000 / known->second.counted(), known->second.samples()};
}

}  // namespace secateur::agent
