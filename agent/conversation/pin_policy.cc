#include "agent/conversation/pin_policy.h"

namespace secateur::agent {
namespace {

EditSource ForUnknown(const Situation& situation, const Terms& terms) {
  if (situation.attested || (situation.auxiliary && !situation.bound))
    return EditSource::kUntouched;
  if (situation.opening) return EditSource::kCurrentLists;
  if (!situation.bound) return EditSource::kCurrentListsSparingCalls;
  // Bound thinking that we have not seen was most likely made without us or, in a pool, by a peer.
  return terms.pool || situation.has_loaded ? EditSource::kCurrentLists : EditSource::kNoLists;
}

Choice ForKnown(const Situation& situation, const Terms& terms) {
  const Pin& pin = *situation.pin;
  const bool asked_to_move =
      terms.halt != v1::HALT_UNSPECIFIED || pin.generation < terms.move_generation;
  if (!asked_to_move || situation.bound || (situation.attested && pin.edit.lists->empty())) {
    return {EditSource::kPin, PinState::kPinned};
  }
  const bool same_lists = pin.edit.lists->hash == terms.current->hash;
  return {same_lists ? EditSource::kPin : EditSource::kCurrentListsSparingCalls, PinState::kMoved};
}

}  // namespace

Choice ChooseEdit(const Situation& situation, const Terms& terms) {
  const bool known =
      situation.pin != nullptr && !situation.opening && (situation.bound || !situation.restarted);
  Choice choice = known ? ForKnown(situation, terms)
                        : Choice{ForUnknown(situation, terms),
                                 situation.opening ? PinState::kOpening : PinState::kAdopted};
  if (terms.halt == v1::HALT_STRICT) {
    choice = {EditSource::kUntouched, known ? PinState::kMoved : choice.pin_state};
  }
  return choice;
}

Remedy ChooseRemedy(const RefusedAttempt& refusal) {
  if (refusal.cause == RefusalCause::kNotTheEdit || refusal.body_is_fixed ||
      refusal.resends >= kMostResends) {
    return Remedy::kNone;
  }
  if (refusal.cause == RefusalCause::kBoundThinking) {
    // The provider's word that thinking is bound outranks what the model's name suggested.
    if (refusal.pinned && !refusal.tried_pin) return Remedy::kReturnToPin;
    if (!refusal.pin_is_certain) return Remedy::kSearch;
  } else if (!refusal.bound || !refusal.pinned) {
    // With bound thinking the original is worth trying only if the edit was a guess.
    return refusal.tried_original ? Remedy::kNone : Remedy::kSendOriginal;
  }
  return refusal.needs_missing_tool ? Remedy::kExplain : Remedy::kNone;
}

}  // namespace secateur::agent
