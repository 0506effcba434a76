#include "agent/accounting/cache_savings.h"

#include <algorithm>
#include <cstdint>

namespace secateur::agent {
namespace {

using ledger::Lever;
using pricing::Tokens;

Tokens Moved(Tokens tokens, int64_t Tokens::* from, int64_t Tokens::* to,
             int64_t most = INT64_MAX) {
  const int64_t count = std::min(tokens.*from, most);
  tokens.*from -= count;
  tokens.*to += count;
  return tokens;
}

// `marked` is the bill with our markers.
Tokens UndoBreakpoints(const CacheLever& lever, const Tokens& marked, const PassPricer& pricer,
                       Valuation& value) {
  const Tokens unwritten = Moved(Moved(marked, &Tokens::short_write, &Tokens::input),
                                 &Tokens::long_write, &Tokens::input);
  const Tokens unmarked = Moved(unwritten, &Tokens::cache_read, &Tokens::input);
  value.savings.push_back({.lever = Lever::kBreakpoints,
                           .list = lever.list,
                           .revision = lever.revision,
                           .projected = !lever.enforced(),
                           .avoided = pricer.Excess(unmarked, unwritten),
                           .added = pricer.Excess(marked, unwritten)});
  return unmarked;
}

}  // namespace

Tokens UndoCacheLevers(const CacheNotes& notes, const CacheFinding& finding,
                       bool asks_long_lifetime, Tokens billed, const PassPricer& pricer,
                       Valuation& value) {
  if (notes.lengthened) {
    const Tokens shorter = Moved(billed, &Tokens::long_write, &Tokens::short_write);
    value.savings.push_back({.lever = Lever::kKeepWarm,
                             .list = notes.levers.keep_warm.list,
                             .revision = notes.levers.keep_warm.revision,
                             .added = pricer.Excess(billed, shorter)});
    billed = shorter;
  }
  if (finding.rescued_tokens > 0) {
    const Tokens cold = Moved(billed, &Tokens::cache_read,
                              asks_long_lifetime ? &Tokens::long_write : &Tokens::short_write,
                              finding.rescued_tokens);
    value.savings.push_back({.lever = Lever::kKeepWarm,
                             .list = finding.rescuer.list,
                             .revision = finding.rescuer.revision,
                             .avoided = pricer.Excess(cold, billed)});
    billed = cold;
  }
  if (notes.markers_added == 0) return billed;
  return UndoBreakpoints(notes.levers.breakpoints, billed, pricer, value);
}

void ProjectBreakpoints(const CacheNotes& notes, const Tokens& billed, const PassPricer& pricer,
                        Valuation& value) {
  // An upstream that caches unasked leaves nothing for markers to gain.
  if (notes.levers.breakpoints.mode != CacheLever::Mode::kObserved ||
      billed.input != billed.Prompt()) {
    return;
  }
  const auto part = [&](double share) {
    return static_cast<int64_t>(share * static_cast<double>(billed.input));
  };
  const Tokens marked =
      Moved(Moved(billed, &Tokens::input, &Tokens::cache_read, part(notes.shares.read)),
            &Tokens::input, &Tokens::short_write, part(notes.shares.written));
  if (marked != billed) UndoBreakpoints(notes.levers.breakpoints, marked, pricer, value);
}

}  // namespace secateur::agent
