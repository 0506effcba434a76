#pragma once

namespace secateur::agent {

// How a request came by its edit.
enum class PinState {
  // No assistant turn yet.
  kOpening,
  // A known conversation, on the tools that it had.
  kPinned,
  // A known conversation, whose tools we have just changed.
  kMoved,
  // History that this agent has not seen. Its earlier turns may have had other tools.
  kAdopted,
};

}  // namespace secateur::agent
