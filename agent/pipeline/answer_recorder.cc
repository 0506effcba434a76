#include "agent/pipeline/answer_recorder.h"

#include <algorithm>
#include <utility>

namespace secateur::agent {
namespace {

constexpr size_t kMeteringBudget = 256 << 20;
// Most answers never hold this much, and so leave the shared count alone.
constexpr size_t kChargeUnit = 64 << 10;

// A call to a tool in the default namespace comes without it.
void NameAsOffered(const Manifest& manifest, std::string& call) {
  const auto in_full = [](const OfferedTool& tool) -> auto& { return tool.id.full(); };
  if (std::ranges::count(manifest.tools, call, in_full) > 0) return;
  const auto offered = std::ranges::find_if(
      manifest.tools, [&](const OfferedTool& tool) { return tool.id.name() == call; });
  if (offered != manifest.tools.end()) call = offered->id.full();
}

Outcome OutcomeOf(int status, Ending ending, const Answer& answer) {
  if ((status != 0 && !Succeeded(status)) || answer.failed) return Outcome::kFailed;
  // Some clients leave as soon as they have the last event.
  if (answer.finished || ending == Ending::kComplete) return Outcome::kAnswered;
  return ending == Ending::kClientLeft ? Outcome::kAbandoned : Outcome::kFailed;
}

}  // namespace

void AnswerRecorder::Begin(const Dialect& dialect, const ResponseHead& head) {
  meter_.emplace(dialect);
  service_tier_ = FindHeader(head.headers, "x-amzn-bedrock-service-tier");
}

void AnswerRecorder::Feed(std::string_view data) {
  if (!meter_) return;
  meter_->Feed(data);
  if (Charge(meter_->held_bytes())) return;
  // The usage so far may be partial, so the request counts as unmetered.
  meter_.reset();
  Charge(0);
}

void AnswerRecorder::Finish() {
  if (meter_) meter_->Finish();
}

bool AnswerRecorder::Charge(size_t held_bytes) {
  const size_t bytes = held_bytes / kChargeUnit * kChargeUnit;
  const size_t before = std::exchange(charged_bytes_, bytes);
  if (bytes == before) return true;
  return (held_by_all_ += bytes - before) <= kMeteringBudget || bytes < before;
}

void AnswerRecorder::Describe(int status, Ending ending, RequestRecord& record) {
  Answer answer = meter_ ? std::move(meter_->answer()) : Answer();
  record.status = status;
  record.outcome = OutcomeOf(status, ending, answer);
  record.model = answer.model.empty() ? record.requested_model : std::move(answer.model);
  record.usage = std::move(answer.usage);
  if (record.usage && !service_tier_.empty()) record.usage->service_tier = service_tier_;
  record.calls = std::move(answer.calls);
  if (record.manifest == nullptr) return;
  for (std::string& call : record.calls) NameAsOffered(*record.manifest, call);
}

}  // namespace secateur::agent
