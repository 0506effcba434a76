#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "agent/exchange/exchange.h"
#include "agent/meter/meter.h"
#include "agent/pipeline/record.h"
#include "common/http/message/status.h"

namespace secateur::agent {

// Reads one answer as it passes, within a budget of memory that all answers share.
class AnswerRecorder {
 public:
  // `held_by_all` is borrowed.
  explicit AnswerRecorder(std::atomic<size_t>& held_by_all) : held_by_all_(held_by_all) {}
  AnswerRecorder(const AnswerRecorder&) = delete;
  AnswerRecorder& operator=(const AnswerRecorder&) = delete;
  ~AnswerRecorder() { Charge(0); }

  // For an answer that is to be read.
  void Begin(const Dialect& dialect, const ResponseHead& head);
  void Feed(std::string_view data);
  void Finish();
  // What is known so far; null if the answer is not being read.
  const Answer* answer() { return meter_ ? &meter_->answer() : nullptr; }

  // Fills in how the request ended. `record` has its manifest and its requested model.
  void Describe(int status, Ending ending, RequestRecord& record);

 private:
  // Says how much the meter holds. False if that, with all others, is over the budget.
  bool Charge(size_t held_bytes);

  std::atomic<size_t>& held_by_all_;
  std::optional<Meter> meter_;
  // Bedrock's InvokeModel gives it in a header alone.
  std::string service_tier_;
  size_t charged_bytes_ = 0;
};

using http::Succeeded;

}  // namespace secateur::agent
