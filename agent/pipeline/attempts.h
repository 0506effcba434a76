#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/conversation/recognition.h"
#include "agent/pipeline/planner.h"
#include "agent/pipeline/rulebook.h"
#include "agent/pipeline/short_memory.h"

namespace secateur::agent {

// The bodies that are sent for one request that has tools: the edit that the pin policy chooses,
// then whatever it tries after each refusal.
class Attempts {
 public:
  // All borrowed.
  struct Context {
    Planner& planner;
    ShortMemory& memory;
    const Rulebook& rulebook;
    const Rules& rules;
    const Offer& offer;
    Recognition& conversation;
    std::string_view client;
    // Lasts until the answer's head.
    std::string_view path;
    // How a conversation that began now would load tools.
    Loading loading = Loading::kNone;
    rules::ToolId loader;
    // A signature covers the body.
    bool is_signed = false;
    // A later request may leave the history to the provider.
    bool may_be_continued = false;
  };

  // Prepares the first attempt.
  Attempts(const Context& context, const ParsedBody& body);

  // Empty for the client's own bytes. Valid until the next call that is not const.
  const std::vector<std::string_view>& pieces() const { return edited_.pieces; }
  // Whether a refusal might be mended, or explained.
  bool MayResend() const;
  // Returns whether there is another attempt.
  bool PrepareNext(const ParsedBody& body, int status, std::string_view answer);
  // For the client, where no attempt can pass and the provider's answer does not say why.
  const std::string& explanation() const { return explanation_; }

  // Whether the conversation goes on under the pin that was found.
  bool KeepsPin() const;
  // The provider has answered the newest attempt, so its body is no longer needed.
  void ReleaseBody() { edited_ = {}; }
  void CommitPin();

  // Tells apart the tools that open the prompt as it is sent.
  uint64_t prefix() const { return planned_->prefix(); }
  bool Defers() const { return planned_->plan.loading != Loading::kNone; }
  // The last attempt was the original, in place of an edit that was refused.
  bool FellBack() const;
  // The edit that was refused had deferred tools.
  bool FellBackFromDeferral() const {
    return FellBack() && undone_->plan.loading != Loading::kNone;
  }
  // Fills in what was done to the request.
  void Describe(RequestRecord& record) const;

 private:
  // A spec with all that this request adds to it, and its plan.
  struct Candidate {
    EditSpec spec;
    std::vector<Load> loads;
    std::shared_ptr<const Planned> planned;
  };

  Candidate Complete(const ParsedBody& body, EditSpec spec, bool keeps_prompt) const;
  Candidate FromLists(const ParsedBody& body, FrozenListsPtr lists, bool spare_calls) const;
  Candidate FromPin(const ParsedBody& body) const;
  Candidate Original(const ParsedBody& body) const;
  std::shared_ptr<const Planned> PlanFor(const ParsedBody& body, const EditSpec& spec) const;

  void Prepare(const ParsedBody& body, Candidate candidate);
  void NoteMove(const ParsedBody& body, std::span<const Load> loads);
  void FailOpenFor(const ParsedBody& body, FailOpen reason);
  bool PrepareEarlierEdit(const ParsedBody& body);
  bool WasRefused(uint64_t effect) const;
  // A tool that the request insists on and that its pin leaves out; empty if there is none.
  std::string MissingTool(const ParsedBody& body) const;

  const Context context_;
  PinState pin_state_ = PinState::kOpening;
  FailOpen fail_open_ = FailOpen::kNone;

  // The newest attempt.
  EditSpec spec_;
  std::shared_ptr<const Planned> planned_;
  Edited edited_;
  int64_t bytes_ = 0;
  std::vector<size_t> loaded_now_;
  // Set if its prompt opens with other tools than the turn before had: that turn's plan.
  std::shared_ptr<const Planned> moved_from_;

  std::vector<Resend> resends_;
  // The effects of the edits that were refused.
  std::vector<uint64_t> refused_;
  bool refused_as_bound_ = false;
  bool gave_up_on_binding_ = false;
  // The plan in whose place the original was sent.
  std::shared_ptr<const Planned> undone_;
  // What is left to try in a search, the next one last.
  std::optional<std::vector<EditSpec>> untried_;
  std::string explanation_;
};

}  // namespace secateur::agent
