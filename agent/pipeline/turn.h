#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/dialect/api_path.h"
#include "agent/dialect/caller.h"
#include "agent/dialect/envelope.h"
#include "agent/meter/meter.h"
#include "agent/pipeline/pipeline.h"

namespace secateur::agent {

// One request of a conversation, from its body to its record. The conversation's pin follows what
// the provider accepted, never what was only tried.
class Turn : public Exchange {
 public:
  static constexpr size_t kMostResends = 4;

  Turn(PipelineState& shared, std::shared_ptr<const Rulebook> rulebook, const RequestHead& head,
       const ApiPath& route);
  ~Turn() override { Charge(0); }

  Outgoing OnRequest(std::string_view text) override;
  void OnRequestUnread(std::string_view reason) override;
  bool MayResend(int status) const override;
  std::optional<Outgoing> OnRejection(int status, std::string_view answer) override;
  bool OnResponseHead(const ResponseHead& head) override;
  void OnResponseData(std::string_view data) override;
  void OnEnd(Ending ending) override;

 private:
  // Reading the request.
  void Read(const ParsedBody& body);
  void Recognise(const ParsedBody& body, const Clues& clues);
  void Choose(const ParsedBody& body, const Clues& clues);

  // Sending it, once or more.
  std::shared_ptr<const Planned> PlanFor(const ParsedBody& body, const FrozenLists& edition,
                                         const RequiredTools& needs) const;
  void Prepare(const ParsedBody& body, FrozenListsPtr edition, const RequiredTools& needs);
  void FailOpen(const ParsedBody& body, std::string_view reason);
  bool PrepareEarlierEdit(const ParsedBody& body);
  bool KeepsPin() const;
  Outgoing Prepared();

  // Taking the answer.
  void CommitPin();
  void NoteMarks();
  // Says how much the meter holds. False if that, with all others, is over the budget.
  bool Charge(size_t held_bytes);

  PipelineState& shared_;
  const std::shared_ptr<const Rulebook> rulebook_;
  const Dialect* dialect_;
  const bool counts_tokens_;
  const bool enveloped_;
  const Caller caller_;
  const std::string_view client_;
  // These three last until the answer's head.
  const std::string_view path_;
  std::string_view text_;
  std::unique_ptr<Envelope> envelope_;
  const std::shared_ptr<const Rules> rules_;
  RequestRecord record_;

  std::shared_ptr<const Offer> offer_;
  std::optional<PinBook::Found> found_;
  // What the found pin would have sent.
  std::shared_ptr<const Planned> pinned_;
  bool signed_thinking_ = false;
  bool may_be_continued_ = false;
  int answers_ = 0;
  uint64_t examples_ = 0;
  uint64_t conversation_ = 0;
  PinBook::AcceptedTurn accepted_;

  // The attempt under way. No edition means that the request says nothing of a pin.
  FrozenListsPtr edition_;
  std::shared_ptr<const Planned> planned_;
  Edited edited_;
  // The effects of edits that the thinking is not bound to.
  std::vector<uint64_t> ruled_out_;
  bool sent_original_ = false;

  int64_t pin_id_ = 0;
  std::optional<Meter> meter_;
  size_t charged_bytes_ = 0;
};

}  // namespace secateur::agent
