#pragma once

#include "agent/accounting/pass_pricer.h"
#include "agent/accounting/valuation.h"
#include "agent/cache/notes.h"

namespace secateur::agent {

// Takes the cache levers out of a pass's bill, first keep-warm and then breakpoints, and adds what
// each changed to `value.savings`. Returns the tokens as they would have been billed with neither.
// Each step starts from what the one before left, so no token is credited twice.
pricing::Tokens UndoCacheLevers(const CacheNotes& notes, const CacheFinding& finding,
                                bool asks_long_lifetime, pricing::Tokens billed,
                                const PassPricer& pricer, Valuation& value);

// For a request whose list only observes `breakpoints`.
void ProjectBreakpoints(const CacheNotes& notes, const pricing::Tokens& billed,
                        const PassPricer& pricer, Valuation& value);

}  // namespace secateur::agent
