#include "agent/pipeline/background.h"

#include <algorithm>
#include <exception>

#include "agent/pipeline/answer_recorder.h"

namespace secateur::agent {
namespace {

// The id in /responses/ID or /responses/ID/cancel; or empty.
std::string_view ResponseId(const RequestHead& head) {
  constexpr std::string_view kFolder = "/responses/";
  const size_t at = head.path.rfind(kFolder);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = head.path.substr(at + kFolder.size());
  const std::string_view id = rest.substr(0, rest.find('/'));
  const std::string_view action = rest.substr(id.size());
  return (head.method == "GET" ? action.empty() : action == "/cancel") ? id : std::string_view();
}

}  // namespace

class BackgroundResponses::Fetch : public Exchange {
 public:
  Fetch(BackgroundResponses& owner, std::string_view id)
      : owner_(owner), id_(id), recorder_(owner.metered_bytes_) {}

  Outgoing OnRequest(std::string_view) override { return {}; }
  void OnRequestUnread(FailOpen) override {}
  bool MayResend(int) const override { return false; }
  std::optional<Outgoing> OnRejection(int, std::string_view) override { return std::nullopt; }
  std::string_view Explanation() const override { return {}; }

  bool OnResponseHead(const ResponseHead& head) override {
    if (Succeeded(head.status)) recorder_.Begin(kResponses, head);
    return Succeeded(head.status);
  }

  void OnResponseData(std::string_view data) override {
    Guarded([&] { recorder_.Feed(data); });
  }

  void OnEnd(Ending) override {
    Guarded([&] {
      recorder_.Finish();
      const Answer* answer = recorder_.answer();
      if (answer != nullptr && (answer->usage || answer->failed)) Complete();
    });
  }

 private:
  void Guarded(const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      owner_.sink_.NoteFault(error.what());
    }
  }

  void Complete() {
    const std::lock_guard lock(owner_.mutex_);
    const auto held =
        std::ranges::find(owner_.waiting_, id_, &std::pair<std::string, RequestRecord>::first);
    if (held == owner_.waiting_.end()) return;
    RequestRecord& record = held->second;
    record.end = owner_.clock_();
    recorder_.Describe(record.status, Ending::kComplete, record);
    owner_.sink_.Book(std::move(record));
    owner_.waiting_.erase(held);
  }

  BackgroundResponses& owner_;
  const std::string id_;
  AnswerRecorder recorder_;
};

BackgroundResponses::~BackgroundResponses() { GiveUp(absl::InfiniteFuture()); }

void BackgroundResponses::Hold(std::string id, RequestRecord record) {
  record.prompt_sample.reset();
  const std::lock_guard lock(mutex_);
  waiting_.emplace_back(std::move(id), std::move(record));
  GiveUp(absl::InfinitePast());
}

std::unique_ptr<Exchange> BackgroundResponses::Watch(const RequestHead& head) {
  if (!any_) return nullptr;
  const std::lock_guard lock(mutex_);
  GiveUp(clock_() - kLongestWait);
  const std::string_view id = ResponseId(head);
  const auto has_id = [&](const auto& held) { return held.first == id; };
  if (id.empty() || std::ranges::none_of(waiting_, has_id)) return nullptr;
  return std::make_unique<Fetch>(*this, id);
}

void BackgroundResponses::GiveUp(absl::Time cutoff) {
  while (!waiting_.empty() &&
         (waiting_.size() > kMaxWaiting || waiting_.front().second.end < cutoff)) {
    sink_.Book(std::move(waiting_.front().second));
    waiting_.pop_front();
  }
  any_ = !waiting_.empty();
}

}  // namespace secateur::agent
