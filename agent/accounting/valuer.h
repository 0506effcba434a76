#pragma once

#include <cstdint>

#include <absl/time/time.h>

#include "agent/accounting/calibration.h"
#include "agent/accounting/shadow_cache.h"
#include "agent/accounting/sizes.h"
#include "agent/accounting/tool_use.h"
#include "agent/accounting/valuation.h"
#include "agent/cache/history.h"
#include "agent/pipeline/record.h"
#include "common/pricing/catalog.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// What the record's usage cost, and no more.
Valuation ValueSpend(const RequestRecord& record, pricing::Catalog& catalog);

// Prices each request beside the one that the client would have sent with no agent.
//
// It works back from the bill, undoing one lever at a time: keep-warm, breakpoints, and then the
// edit of the tools. Each lever gets the difference that its own step makes, so the savings add up
// to the whole difference. Give it requests in the order that they ended. Not thread-safe.
class Valuer {
 public:
  explicit Valuer(const v1::AccountState& saved = {}) : calibration_(saved), shadow_(saved) {}
  void Save(v1::AccountState& state) const;

  // `sizes` is null if the request has no manifest. `last` is the conversation's previous turn, and
  // becomes this one.
  Valuation Value(const RequestRecord& record, const ToolSizes* sizes, const ToolUse& use,
                  pricing::Catalog& catalog, v1::LastTurn& last);
  void NotePing(uint64_t thread, absl::Time time) { history_.NotePing(thread, time); }

 private:
  Calibration calibration_;
  ShadowCache shadow_;
  CacheHistory history_;
};

}  // namespace secateur::agent
