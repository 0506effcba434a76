// A turn from the head of the provider's answer on.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "agent/pipeline/turn.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

constexpr size_t kMeteringBudget = 256 << 20;
// Most answers never hold this much, and so leave the shared count alone.
constexpr size_t kChargeUnit = 64 << 10;

// Trouble in metering must never reach the request.
template <typename Work>
void Guarded(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    log::Error("a request was relayed but not fully metered: {}", error.what());
  }
}

// A call to a tool in the default namespace comes without it.
void NameAsOffered(const Manifest& manifest, std::string& call) {
  const auto in_full = [](const OfferedTool& tool) -> auto& { return tool.id.full(); };
  if (std::ranges::count(manifest.tools, call, in_full) > 0) return;
  const auto offered = std::ranges::find_if(
      manifest.tools, [&](const OfferedTool& tool) { return tool.id.name() == call; });
  if (offered != manifest.tools.end()) call = offered->id.full();
}

bool Succeeded(int status) { return status >= 200 && status < 300; }

// Whether the last attempt was the original, in place of a rejected edit.
bool WasUndone(const RequestRecord& record) {
  return !record.resends.empty() && record.resends.back().reason == "original";
}

}  // namespace

bool Turn::OnResponseHead(const ResponseHead& head) {
  record_.status = head.status;
  edited_ = {};
  envelope_.reset();
  if (!Succeeded(head.status) || counts_tokens_ || dialect_ == nullptr) return false;
  record_.fallback = WasUndone(record_);
  if (edition_ != nullptr) Guarded([this] { CommitPin(); });
  meter_.emplace(*dialect_);
  return true;
}

void Turn::CommitPin() {
  accepted_.time = record_.start;
  if (KeepsPin()) {
    pin_id_ = found_->id;
    shared_.pins.Note(pin_id_, accepted_);
    return;
  }
  pin_id_ = shared_.pins.Add(
      {
          .conversation = conversation_,
          .edition = edition_,
          .spared = planned_->plan.spared,
          .generation = rules_->terms.move_generation,
          .adopted_at = record_.pin_state == PinState::kAdopted ? answers_ : 0,
          .examples = examples_,
          .cuts = planned_->plan.cut != nullptr,
      },
      accepted_);
}

void Turn::OnResponseData(std::string_view data) {
  if (!meter_) return;
  Guarded([&] {
    meter_->Feed(data);
    // The client may send its next turn before this response has ended.
    if (meter_->answer().finished) NoteMarks();
    if (Charge(meter_->held_bytes())) return;
    // The usage so far may be partial, so the request counts as unmetered.
    meter_.reset();
    Charge(0);
  });
}

bool Turn::Charge(size_t held_bytes) {
  const size_t bytes = held_bytes / kChargeUnit * kChargeUnit;
  const size_t before = std::exchange(charged_bytes_, bytes);
  if (bytes == before) return true;
  return (shared_.metered_bytes += bytes - before) <= kMeteringBudget || bytes < before;
}

void Turn::NoteMarks() {
  if (pin_id_ == 0) return;
  const Answer& answer = meter_->answer();
  const bool binds = answer.signature != 0 &&
                     (dialect_->name == kAnthropic.name || dialect_ == &kConverse) &&
                     BindsThinking(record_.requested_model);
  shared_.pins.Note(std::exchange(pin_id_, 0),
                    {.time = record_.start,
                     .bound = accepted_.bound || binds,
                     .marks = {answer.signature, answer.item, may_be_continued_ ? answer.id : 0}});
}

void Turn::OnEnd(Ending ending) {
  if (counts_tokens_) return;
  Guarded([&] {
    Answer answer;
    if (meter_) {
      meter_->Finish();
      NoteMarks();
      answer = std::move(meter_->answer());
    }
    record_.end = shared_.clock();
    if (conversation_ != 0) record_.conversation = fmt::format("{:016x}", conversation_);
    if (dialect_ != nullptr) record_.dialect = dialect_->name;
    record_.model = answer.model.empty() ? record_.requested_model : std::move(answer.model);
    record_.usage = std::move(answer.usage);
    record_.calls = std::move(answer.calls);

    // Some clients leave as soon as they have the last event.
    const bool refused = record_.status != 0 && !Succeeded(record_.status);
    if (refused || answer.failed || (ending == Ending::kUpstreamFailed && !answer.finished)) {
      record_.outcome = Outcome::kFailed;
    } else if (ending == Ending::kClientLeft && !answer.finished) {
      record_.outcome = Outcome::kAbandoned;
    }

    if (planned_ != nullptr) {
      for (std::string& call : record_.calls) NameAsOffered(offer_->manifest, call);
      record_.applied = planned_->plan.cut;
      record_.projected = planned_->projected;
      // A rejection counts against the revisions that were tried, or no gate could see it.
      if (!WasUndone(record_)) record_.lists = planned_->revisions;
    }
    if (found_ && planned_ != nullptr) {
      const bool moved = planned_->effect() != pinned_->effect();
      record_.pin_state = moved ? PinState::kMoved : PinState::kPinned;
      if (moved) record_.moved_from = pinned_->plan.cut;
    }
    shared_.sink.Book(std::move(record_));
  });
}

}  // namespace secateur::agent
