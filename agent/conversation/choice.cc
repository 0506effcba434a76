#include "agent/conversation/choice.h"

namespace secateur::agent {

Choice Choose(const Situation& situation, const Terms& terms) {
  if (situation.answers == 0 && !situation.continues) return {terms.current, Standing::kOpening};

  const Pin* pin = situation.pin;
  if (pin == nullptr || (situation.restarted && !situation.bound && !situation.continues)) {
    // Bound thinking that we have not seen was most likely made without us, or in a pool, by a
    // peer.
    return {situation.bound && !terms.pool ? NoEdition() : terms.current, Standing::kAdopted};
  }

  const bool asked_to_move =
      terms.halt != v1::HALT_UNSPECIFIED || pin->generation < terms.move_generation;
  if (terms.halt == v1::HALT_STRICT || (asked_to_move && !situation.bound)) {
    return {terms.current, Standing::kMoved};
  }
  return {pin->edition, Standing::kPinned};
}

}  // namespace secateur::agent
