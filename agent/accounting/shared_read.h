#pragma once

#include <cstdint>

#include "agent/accounting/pass_pricer.h"
#include "agent/accounting/shadow_cache.h"
#include "agent/accounting/sizes.h"
#include "agent/accounting/valuation.h"

namespace secateur::agent {

// For an unedited request that read `tokens` only because others keep them warm: prices the write
// that any edit would bring in their place, and charges it to the projection of an observed list.
void ValueSharedRead(const RequestRecord& record, const ToolSizes& sizes, const SentPrompt& prompt,
                     int64_t tokens, const PassPricer& pricer, Valuation& value);

}  // namespace secateur::agent
