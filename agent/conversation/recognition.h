#pragma once

#include <optional>
#include <string_view>

#include "agent/conversation/pin_book.h"
#include "agent/conversation/pin_policy.h"

namespace secateur::agent {

// Which conversation one request belongs to, and what the pins learn from it. They follow what the
// provider accepted, never what was only tried.
class Recognition {
 public:
  struct Facts {
    absl::Time time;
    // By its name.
    bool model_binds = false;
    bool auxiliary = false;
    bool attested = false;
    bool has_tools = false;
    // What it continues had no tools and no input.
    bool follows_warm_up = false;
    // Differs for each request of this agent.
    uint64_t serial = 0;
  };

  // `pins` is borrowed.
  Recognition(PinBook& pins, const Clues& clues, const Facts& facts);

  // The same for every turn.
  uint64_t conversation() const { return conversation_; }
  const Situation& situation() const { return situation_; }
  bool signed_thinking() const { return signed_thinking_; }
  bool pin_is_certain() const { return found_ && found_->certain; }

  void BelieveBound() { situation_.bound = true; }
  // The pin that was found is not this conversation's.
  void ForgetPin();

  // Takes what the next turn will be found by, while the body is at hand. With `keeps_pin` false,
  // Commit must be given a pin.
  void NoteClues(const Clues& clues, bool keeps_pin);
  // The provider has accepted the request: under the pin that was found, or under `fresh`.
  void Commit(std::optional<Pin> fresh, PinState state);
  // What the answer leaves in the history. Only the first call after Commit counts.
  void NoteMarks(std::vector<uint64_t> marks, bool binds);

 private:
  PinBook& pins_;
  std::optional<PinBook::Found> found_;
  Situation situation_;
  uint64_t conversation_ = 0;
  bool signed_thinking_;
  int answers_;
  uint64_t examples_ = 0;
  PinBook::AcceptedTurn accepted_;
  int64_t committed_id_ = 0;
};

}  // namespace secateur::agent
