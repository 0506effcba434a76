#pragma once

#include "agent/conversation/pin.h"
#include "agent/conversation/pin_state.h"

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
  int answers = 0;
  // See History::continues.
  bool continues = false;
  // The history holds thinking that is bound to the tools that it was made with.
  bool bound = false;
  // Null for a conversation that is not known.
  const Pin* pin = nullptr;
  // The history is back where it stood when the pin adopted it: a job has started again.
  bool restarted = false;
};

struct Choice {
  FrozenListsPtr edition;
  // With kMoved and kAdopted, the tools that the conversation has called are spared.
  PinState pin_state = PinState::kOpening;
};

// Which lists a request is edited by.
Choice Choose(const Situation& situation, const Terms& terms);

}  // namespace secateur::agent
