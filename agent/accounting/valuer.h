#pragma once

#include <memory>
#include <optional>

#include "agent/accounting/calibration.h"
#include "agent/accounting/shadow_cache.h"
#include "agent/accounting/sizes.h"
#include "agent/pipeline/record.h"
#include "common/pricing/catalog.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// What one request cost and saved.
struct Valuation {
  // The answer held usage that can be believed. Without it, all else is 0.
  bool metered = false;
  pricing::Tokens billed;
  // Nothing if a rate is missing. Then there are tokens below, but no dollars.
  std::optional<pricing::Charge> cost;

  // Whether the estimates below rest on a sample of this model.
  bool calibrated = false;
  pricing::Tokens saved_tokens;
  pricing::Tokens projected_tokens;
  pricing::Picos avoided = 0;
  pricing::Picos rewarm = 0;
  pricing::Picos projected = 0;
  // The part of `cost` that went on the tools that were sent.
  pricing::Picos carried = 0;
};

// Prices each request beside the one that would have been sent without the agent. Give it requests
// in the order that they ended. Not thread-safe.
class Valuer {
 public:
  explicit Valuer(const v1::AccountState& saved = {}) : calibration_(saved) {}
  void Save(v1::AccountState& state) const { calibration_.Save(state); }

  // `sizes` is null if the request has no manifest. `last` is the conversation's previous turn, and
  // becomes this one.
  Valuation Value(const RequestRecord& record, const ToolSizes* sizes, pricing::Catalog& catalog,
                  v1::LastTurn& last);

 private:
  Calibration calibration_;
  ShadowCache shadow_;
};

}  // namespace secateur::agent
