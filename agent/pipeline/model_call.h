#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "agent/cache/cache_turn.h"
#include "agent/dialect/api_path.h"
#include "agent/dialect/caller.h"
#include "agent/dialect/envelope.h"
#include "agent/pipeline/answer_recorder.h"
#include "agent/pipeline/attempts.h"
#include "agent/pipeline/billing.h"
#include "agent/pipeline/pipeline.h"

namespace secateur::agent {

// One request to a model, from its body to its record. It leads four parts: Recognition finds the
// conversation, Attempts makes the bodies to send, CacheTurn sees to their cache markers, and
// AnswerRecorder reads what comes back.
class ModelCall : public Exchange {
 public:
  ModelCall(PipelineState& shared, std::shared_ptr<const Rulebook> rulebook,
            const RequestHead& head, const ApiPath& path);

  Outgoing OnRequest(std::string_view text) override;
  void OnRequestUnread(FailOpen reason) override;
  bool MayResend(int status) const override;
  std::optional<Outgoing> OnRejection(int status, std::string_view answer) override;
  std::string_view Explanation() const override;
  bool OnResponseHead(const ResponseHead& head) override;
  void OnResponseData(std::string_view data) override;
  void OnEnd(Ending ending) override;

 private:
  void Read(const ParsedBody& body);
  // How a conversation that began now would load tools, and through what.
  std::pair<Loading, rules::ToolId> LoadingFor(const ParsedBody& body) const;
  Clues CluesOf(const ParsedBody& body) const;
  Outgoing Prepared();
  Outgoing WithMarkers(const ParsedBody& body);
  void NoteAnswer();
  void DescribeCache();
  bool IsAuxiliary() const;
  // A signature that we cannot make again covers the body.
  bool IsSigned() const { return caller_.signs_body && !head_.signed_again; }
  // Trouble in metering must never reach the request.
  template <typename Work>
  void Guarded(const Work& work);

  PipelineState& shared_;
  const std::shared_ptr<const Rulebook> rulebook_;
  const absl::Time start_;
  PathKind kind_;
  const Dialect* dialect_;
  const bool enveloped_;
  // These four last until the answer's head.
  const RequestHead head_;
  const std::string_view path_;
  std::string_view text_;
  std::unique_ptr<Envelope> envelope_;

  const Caller caller_;
  const std::string_view client_;
  BillingJudge billing_;
  const Callers callers_;
  const std::shared_ptr<const Rules> rules_;
  std::string model_;
  bool may_be_continued_ = false;

  // Null, like `attempts_`, for a request with no tools.
  std::shared_ptr<const Offer> offer_;
  std::optional<Recognition> conversation_;
  std::optional<Attempts> attempts_;
  std::optional<CacheTurn> cache_;
  int status_ = 0;
  AnswerRecorder recorder_;
  bool is_warm_up_ = false;
  bool answer_noted_ = false;

  // Only written to: no decision reads it.
  RequestRecord record_;
};

}  // namespace secateur::agent
