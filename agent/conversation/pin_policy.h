#pragma once

#include <cstddef>

#include "agent/conversation/pin.h"
#include "agent/conversation/pin_state.h"
#include "agent/dialect/refusal.h"

// Which edit a request gets, and what is tried next if the provider refuses it. Pure.
namespace secateur::agent {

// What the host's policy means for one client and path.
struct Terms {
  // Empty while the host is halted.
  FrozenListsPtr current;
  v1::Halt halt = v1::HALT_UNSPECIFIED;
  int64_t move_generation = 0;
  // Other agents serve the same conversations.
  bool pool = false;
};

struct Situation {
  // The history has no answer yet, here or at the provider.
  bool opening = false;
  // The history holds thinking that is bound to the tools that it was made with.
  bool bound = false;
  // Null for a conversation that is not known.
  const Pin* pin = nullptr;
  // The history is back where it stood when the pin adopted it: a job has started again.
  bool restarted = false;
  // It is a token count or the like, which belongs to a conversation and cannot begin one.
  bool auxiliary = false;
  // It bears an attestation on a flat fee: an edit would save no money, and might cost some.
  bool attested = false;
  // The model has loaded a tool of ours, so some agent has edited the conversation.
  bool has_loaded = false;
};

enum class EditSource {
  kPin,
  kCurrentLists,
  // The same, less the tools that the conversation has called.
  kCurrentListsSparingCalls,
  // No list, though our loader is cut.
  kNoLists,
  // Every byte stays.
  kUntouched,
};

struct Choice {
  EditSource source = EditSource::kUntouched;
  PinState pin_state = PinState::kOpening;

  bool operator==(const Choice&) const = default;
};

Choice ChooseEdit(const Situation& situation, const Terms& terms);

// A refusal is not billed, and without the right edit a bound conversation is lost. This allows for
// 20 changes of the lists, each with and without a loader and with tools that were spared.
inline constexpr size_t kMostResends = 100;

struct RefusedAttempt {
  RefusalCause cause = RefusalCause::kUnknown;
  size_t resends = 0;
  // A strict halt or a signature forbids any other body.
  bool body_is_fixed = false;
  bool bound = false;
  // It has a pin, and whether that is proven to be its own by the newest thinking signature.
  bool pinned = false;
  bool pin_is_certain = false;
  bool tried_pin = false;
  bool tried_original = false;
  // The request insists on a tool that its pin leaves out of the prompt.
  bool needs_missing_tool = false;
};

enum class Remedy {
  // The client gets the provider's answer.
  kNone,
  kSendOriginal,
  kReturnToPin,
  // Try the next of the edits that the conversation may have begun with.
  kSearch,
  // Nothing can pass. The client gets an error that says why.
  kExplain,
};

Remedy ChooseRemedy(const RefusedAttempt& refusal);

}  // namespace secateur::agent
