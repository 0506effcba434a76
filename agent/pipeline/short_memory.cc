#include "agent/pipeline/short_memory.h"

#include "common/base/hash.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kRefusalLasts = absl::Hours(24);

}  // namespace

void ShortMemory::NoteCalls(const Answer& answer) {
  for (size_t i = 0; i < answer.call_details.size(); ++i) {
    const Answer::CallDetail& call = answer.call_details[i];
    calls_.Put(call.key, std::make_shared<const HeldCall>(HeldCall{
                             rules::IsLoadTools(rules::ToolId(answer.calls[i])), call.arguments}));
  }
}

std::optional<HeldCall> ShortMemory::Find(uint64_t call_key) {
  const auto call = calls_.Find(call_key);
  return call != nullptr ? std::optional(*call) : std::nullopt;
}

void ShortMemory::NoteWarmUp(const Answer& answer) {
  if (answer.id != 0) warm_ups_.Put(answer.id, std::make_shared<const WarmUp>());
}

bool ShortMemory::FollowsWarmUp(const History& history) {
  return history.continues && history.marks.size() == 1 &&
         warm_ups_.Find(MarkKey(history.marks.front().id)) != nullptr;
}

void ShortMemory::NoteRefusedDeferral(std::string_view upstream, std::string_view model,
                                      absl::Time now) {
  deferrals_.Put(Mix(Hash(upstream), Hash(model)),
                 std::make_shared<const RefusalTime>(RefusalTime{now}));
}

bool ShortMemory::RefusedDeferral(std::string_view upstream, std::string_view model,
                                  absl::Time now) {
  const auto refusal = deferrals_.Find(Mix(Hash(upstream), Hash(model)));
  return refusal != nullptr && now < refusal->time + kRefusalLasts;
}

void ShortMemory::NoteRefusedEdits(uint64_t request_key, std::vector<uint64_t> effects) {
  searches_.Put(request_key, std::make_shared<const Effects>(Effects{std::move(effects)}));
}

std::vector<uint64_t> ShortMemory::RefusedEdits(uint64_t request_key) {
  const auto known = searches_.Find(request_key);
  return known != nullptr ? known->effects : std::vector<uint64_t>();
}

}  // namespace secateur::agent
