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

// The scales that a model may have while none is known, and how far a prompt's may be from a known
// one.
constexpr double kLeastScale = 0.9;
constexpr double kMostScale = 1.6;
constexpr double kScaleSpread = 0.12;
// Doubtful tokens that are less than one part in this many of a prompt do not spoil it as a sample.
constexpr int64_t kNegligible = 30;

// Tokenizers differ on code and prose in other ways than on definitions, so a sample counts by the
// fourth power of its tools' share.
int64_t Weight(int64_t tool_tokens, int64_t counted) {
  const int64_t percent = std::max<int64_t>(100 * tool_tokens / counted, 10);
  return percent * percent * percent * percent;
}

bool IsClaudeVendor(std::string_view host) {
  return host == "api.anthropic.com" || host.ends_with(".amazonaws.com") ||
         host.ends_with(".googleapis.com");
}

uint64_t KeyOf(Premise premise, const RequestRecord& record) {
  return Mix(Mix(Hash(record.host), Hash(record.model)), static_cast<uint64_t>(premise));
}

}  // namespace

Calibration::Calibration(const v1::AccountState& saved) {
  for (const v1::ModelScale& scale : saved.scales()) models_[scale.model()] = scale;
  for (const v1::DoubtfulBill& bill : saved.doubtful_bills()) bills_[bill.key()] = bill;
}

void Calibration::Save(v1::AccountState& state) const {
  for (const auto& [model, scale] : models_) *state.add_scales() = scale;
  for (const auto& [key, bill] : bills_) *state.add_doubtful_bills() = bill;
}

std::optional<bool> Calibration::WasBilled(const v1::DoubtfulBill& bill,
                                           const std::string& model) const {
  const auto known = models_.find(Hash(model));
  const double scale = known == models_.end() ? 0 : known->second.certain_scale();
  const double least = scale > 0 ? scale * (1 - kScaleSpread) : kLeastScale;
  const double most = scale > 0 ? scale * (1 + kScaleSpread) : kMostScale;
  const auto billed = static_cast<double>(bill.billed());
  const bool too_large = billed > most * static_cast<double>(bill.sure());
  const bool too_small = billed < least * static_cast<double>(bill.sure() + bill.doubtful());
  if (too_large != too_small) return too_large;
  return bill.has_earlier_verdict() ? std::optional(bill.earlier_verdict()) : std::nullopt;
}

std::optional<bool> Calibration::Holds(Premise premise, const RequestRecord& record) const {
  if (premise == Premise::kNone) return true;
  if (premise == Premise::kBoth) {
    const std::optional<bool> hides = Holds(Premise::kHidesDeferred, record);
    const std::optional<bool> bills = Holds(Premise::kBillsUnusedDefinitions, record);
    return hides == true || bills == false ? bills : hides;
  }
  if (record.trust != nullptr) {
    const v1::Assumption tried = premise == Premise::kBillsUnusedDefinitions
                                     ? v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED
                                     : v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED;
    if (record.trust->Held(tried) || record.trust->Failed(tried)) return record.trust->Held(tried);
  }
  const auto bill = bills_.find(KeyOf(premise, record));
  const std::optional<bool> billed =
      bill == bills_.end() ? std::nullopt : WasBilled(bill->second, record.model);
  if (premise == Premise::kBillsUnusedDefinitions) return billed;
  if (billed) return !*billed;
  // The vendor documents it for its own hosts and its clouds'. Others may only look alike.
  return IsClaudeVendor(record.host) ? std::optional(true) : std::nullopt;
}

void Calibration::Learn(const RequestRecord& record, const ToolSizes& sizes) {
  if (!record.prompt_sample || !record.usage || record.usage->passes.size() != 1 ||
      record.usage->web_searches > 0) {
    return;
  }
  const pricing::Tokens& tokens = record.usage->passes[0].tokens;
  // Without the messages, the sample is of the start that an earlier conversation left in the
  // cache.
  const int64_t prompt = record.sample_is_system_prompt ? tokens.cache_read : tokens.Prompt();
  const bool preamble = sizes.sent_tokens > 0 && record.model.find("claude") != std::string::npos;
  const int64_t billed = prompt - (preamble ? kClaudePreamble : 0);
  const int64_t counted = sizes.sent_tokens + tokens::O200k().Count(*record.prompt_sample);
  if (counted < kShortestSample || billed <= 0) return;
  if (record.sample_is_system_prompt) {
    // A read may stop short of the system prompt's end, or go on into the messages. So it serves
    // only while there is nothing better, and only if it looks like neither.
    const auto known = models_.find(Hash(record.model));
    const bool has_better = known != models_.end() && known->second.certain_scale() > 0;
    if (has_better || static_cast<double>(billed) < kLeastScale * static_cast<double>(counted) ||
        tokens.Prompt() - prompt < kShortestSample) {
      return;
    }
  }

  const int64_t hidden = sizes.applied.TokensOn(Premise::kHidesDeferred);
  const int64_t unused = sizes.sent_unused_tokens;
  const auto note = [&](Premise premise, int64_t sure, int64_t doubtful) {
    if (doubtful * kNegligible < counted || record.sample_is_system_prompt) return;
    const uint64_t key = KeyOf(premise, record);
    if (bills_.size() == kMaxModels && !bills_.contains(key)) bills_.erase(bills_.begin());
    v1::DoubtfulBill& bill = bills_[key];
    if (const auto verdict = WasBilled(bill, record.model)) bill.set_earlier_verdict(*verdict);
    bill.set_key(key);
    bill.set_billed(billed);
    bill.set_sure(sure);
    bill.set_doubtful(doubtful);
  };
  note(Premise::kHidesDeferred, counted, hidden);
  if (hidden == 0) note(Premise::kBillsUnusedDefinitions, counted - unused, unused);

  const std::optional<bool> hides = Holds(Premise::kHidesDeferred, record);
  if (!hides && hidden * kNegligible >= counted) return;
  const std::optional<bool> bills_unused = Holds(Premise::kBillsUnusedDefinitions, record);
  const int64_t more = (hides == false ? hidden : 0) - (bills_unused == false ? unused : 0);
  const bool certain = !record.sample_is_system_prompt && unused * kNegligible < counted &&
                       (hidden * kNegligible < counted || hides == true);
  LearnScale(record.model, billed, counted + more, sizes.sent_tokens + more, certain);
}

void Calibration::LearnScale(const std::string& name, int64_t billed, int64_t counted,
                             int64_t tool_tokens, bool certain) {
  // No tokenizer is this far from o200k: something else was billed, or was not.
  if (2 * billed < counted || billed > 2 * counted) return;
  const uint64_t model = Hash(name);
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
  if (certain) scale.set_certain_scale(static_cast<double>(billed) / static_cast<double>(counted));
}

Scale Calibration::For(const std::string& model) const {
  const auto known = models_.find(Hash(model));
  if (known == models_.end() || known->second.counted() <= 0) return {};
  return {known->second.billed() * 1'000'000 / known->second.counted(), known->second.samples()};
}

}  // namespace secateur::agent
