#pragma once

#include "agent/accounting/calibration.h"
#include "agent/accounting/pass_pricer.h"
#include "agent/accounting/shadow_cache.h"
#include "agent/accounting/sizes.h"
#include "agent/accounting/tool_use.h"
#include "agent/accounting/valuation.h"

namespace secateur::agent {

// Prices what the edit of the tools did to one pass of a request, and what observed lists would
// have done. It borrows all that it is given.
class ToolSavings {
 public:
  ToolSavings(const RequestRecord& record, const ToolSizes& sizes, const ToolUse& use,
              const Calibration& calibration);

  // Both in the model's tokens: the tools that were billed, and by how much the edit shortened
  // them.
  int64_t tool_tokens() const { return tool_tokens_; }
  int64_t removed_tokens() const { return saved_tokens_ - added_tokens_; }

  // `billed` is without the cache levers. Loads happen in a request's `first` pass.
  void Add(const pricing::Tokens& billed, const Unedited& unedited, bool first,
           const PassPricer& pricer, Valuation& value) const;

 private:
  enum class Credit { kSaved, kProjected, kNothing };

  Credit CreditFor(const CutSize::Share& share, bool observed) const;
  int64_t TokensWith(Credit credit, const CutSize& cut, bool observed) const;
  // Divides a figure among the shares of `cut` that have this credit, by their tokens.
  void Divide(pricing::Picos Saving::* figure, pricing::Picos amount, const CutSize& cut,
              bool observed, Credit credit, Valuation& value) const;
  Saving& DeferralIn(Valuation& value) const;

  void AddRewarm(pricing::Picos rewarm, Valuation& value) const;
  void AddLoad(const pricing::Tokens& kept, const PassPricer& pricer, Valuation& value) const;
  void AddProjection(const pricing::Tokens& billed, const PassPricer& pricer,
                     Valuation& value) const;
  pricing::Picos CostOfALoad(const pricing::Tokens& billed, const PassPricer& pricer) const;

  const RequestRecord& record_;
  const ToolSizes& sizes_;
  const ToolUse& use_;
  const Calibration& calibration_;
  const Scale scale_;
  int64_t tool_tokens_ = 0;
  int64_t saved_tokens_ = 0;
  int64_t added_tokens_ = 0;
};

}  // namespace secateur::agent
