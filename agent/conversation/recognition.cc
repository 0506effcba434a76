#include "agent/conversation/recognition.h"

#include <utility>

#include "agent/dialect/answer.h"
#include "agent/dialect/loader.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

uint64_t NewestMark(const History& history) {
  for (auto mark = history.marks.rbegin(); mark != history.marks.rend(); ++mark) {
    if (const uint64_t key = MarkKey(mark->id); key != 0) return key;
  }
  return 0;
}

}  // namespace

Recognition::Recognition(PinBook& pins, const Clues& clues, const Facts& facts)
    : pins_(pins),
      signed_thinking_(clues.history().signed_thinking),
      answers_(clues.history().answers),
      accepted_{.time = facts.time} {
  const History& history = clues.history();
  // A token count belongs to its conversation even before the first answer.
  const bool continues = (history.continues && !facts.follows_warm_up) || facts.auxiliary;
  const bool opening = answers_ == 0 && !continues;
  if (!opening) found_ = pins.Find(clues, facts.time);
  const Pin* pin = found_ ? found_->pin.get() : nullptr;
  situation_ = {
      .opening = opening,
      // Thinking stays bound while an older model takes a turn.
      .bound = signed_thinking_ && (facts.model_binds || (found_ && found_->bound)),
      .pin = pin,
      .restarted = pin != nullptr && !continues && pin->adopted_at == answers_ &&
                   pin->examples == clues.Examples(),
      .auxiliary = facts.auxiliary,
      .attested = facts.attested,
      .has_loaded = pin == nullptr && HasLoaded(clues.request()),
  };

  if (clues.session() != 0) {
    conversation_ = clues.session();
  } else if (pin != nullptr) {
    conversation_ = pin->conversation;
  } else if (!facts.has_tools) {
    // Without tools it gets no pin, so its words are all that later turns will have.
    conversation_ = clues.Opening();
  } else {
    conversation_ = Mix(Mix(clues.Opening(), absl::ToUnixNanos(facts.time)), facts.serial);
  }
}

void Recognition::ForgetPin() {
  situation_.pin = nullptr;
  found_.reset();
}

void Recognition::NoteClues(const Clues& clues, bool keeps_pin) {
  // Most turns are found by a mark, and need not hash their words.
  const bool by_mark = keeps_pin && found_->by_mark;
  accepted_.names = by_mark ? std::vector{clues.SessionAndTools()} : clues.Left();
  accepted_.marks = {NewestMark(clues.history())};
  if (!found_ && !situation_.opening) examples_ = clues.Examples();
}

void Recognition::Commit(std::optional<Pin> fresh, PinState state) {
  accepted_.bound = situation_.bound;
  if (!fresh) {
    committed_id_ = found_->id;
    pins_.Note(committed_id_, accepted_);
    return;
  }
  fresh->conversation = conversation_;
  fresh->adopted_at = state == PinState::kAdopted ? answers_ : 0;
  fresh->examples = examples_;
  committed_id_ = pins_.Add(*std::move(fresh), accepted_);
}

void Recognition::NoteMarks(std::vector<uint64_t> marks, bool binds) {
  if (committed_id_ == 0) return;
  pins_.Note(
      std::exchange(committed_id_, 0),
      {.time = accepted_.time, .bound = situation_.bound || binds, .marks = std::move(marks)});
}

}  // namespace secateur::agent
