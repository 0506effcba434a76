#include "agent/conversation/choice.h"

namespace secateur::agent {

Choice Choose(const Situation& situation, const Terms& terms) {
  if (situation.answers == 0 && !situation.continues) return {terms.current, PinState::kOpening};

  const Pin* pin = situation.pin;
  if (pin == nullptr || (situation.restarted && !situation.bound && !situation.continues)) {
    // Bound thinking that we have not seen was most likely made without us, or in a pool, by a
    // peer.
    return {situation.bound && !terms.pool ? NoLists() : terms.current, PinState::kAdopted};
  }

  const bool asked_to_move =
      terms.halt != v1::HALT_UNSPECIFIED || pin->generation < terms.move_generation;
  if (terms.halt == v1::HALT_STRICT || (asked_to_move && !situation.bound)) {
    return {terms.current, PinState::kMoved};
  }
  return {pin->edition, PinState::kPinned};
}

}  // namespace secateur::agent
