#include "agent/pipeline/pipeline.h"

#include "agent/cache/levers.h"
#include "agent/dialect/api_path.h"
#include "agent/pipeline/model_call.h"

namespace secateur::agent {

Pipeline::Pipeline(PinBook& pins, RecordSink& sink, Clock clock)
    : shared_{pins, sink, std::move(clock)} {
  const Settings none;
  Configure(none);
}

void Pipeline::Configure(Settings settings) {
  settings.keep_warm.lists = KeepWarmLists(settings.policy);
  if (CacheState* cache = shared_.sink.cache()) cache->held.SetConsent(settings.keep_warm);
  auto rulebook = std::make_shared<const Rulebook>(std::move(settings));
  const std::lock_guard lock(mutex_);
  rulebook_.swap(rulebook);
}

std::shared_ptr<const Rulebook> Pipeline::rulebook() const {
  const std::lock_guard lock(mutex_);
  return rulebook_;
}

std::unique_ptr<Exchange> Pipeline::Begin(const RequestHead& head) {
  if (std::unique_ptr<Exchange> fetch = shared_.background.Watch(head)) return fetch;
  if (head.method != "POST") return nullptr;
  ApiPath path = ApiPathOf(head.path);
  std::shared_ptr<const Rulebook> rules = rulebook();
  const bool known = path.kind == PathKind::kInference || path.kind == PathKind::kTokenCount;
  if (!known && rules->NamesPath(head.path)) path = {.kind = PathKind::kInference};
  if (path.kind == PathKind::kOther) return nullptr;
  shared_.census.NoteWayIn(head);
  return std::make_unique<ModelCall>(shared_, std::move(rules), head, path);
}

bool Pipeline::ReadsWebSocket(const RequestHead& head) const {
  return ApiPathOf(head.path).dialect == &kResponses;
}

std::string Pipeline::ErrorBody(const RequestHead& head, int status,
                                std::string_view message) const {
  const Dialect* dialect = ApiPathOf(head.path).dialect;
  if (dialect == nullptr) {
    dialect = head.upstream == "anthropic" ? &kAnthropic
              : head.upstream == "gemini"  ? &kGemini
                                           : &kChat;
  }
  return agent::ErrorBody(*dialect, status, message);
}

}  // namespace secateur::agent
