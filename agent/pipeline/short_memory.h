#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "agent/dialect/answer.h"
#include "agent/dialect/loader.h"
#include "agent/dialect/request.h"
#include "common/base/recent.h"

namespace secateur::agent {

// What one request learns for the next few. It is bounded and never stored: forgetting any of it
// costs a resend or some tokens, and breaks nothing. Thread-safe.
class ShortMemory : public HeldCalls {
 public:
  // For a conversation whose next request will have the results of these calls, but not the calls.
  void NoteCalls(const Answer& answer);
  std::optional<HeldCall> Find(uint64_t call_key) override;

  // Codex opens a WebSocket with a request that has neither tools nor input. The one that goes on
  // from its answer is the conversation's first.
  void NoteWarmUp(const Answer& answer);
  bool FollowsWarmUp(const History& history);

  void NoteRefusedDeferral(std::string_view upstream, std::string_view model, absl::Time now);
  // Within the last day.
  bool RefusedDeferral(std::string_view upstream, std::string_view model, absl::Time now);

  // The effects that the search for a lost pin has ruled out so far.
  void NoteRefusedEdits(uint64_t request_key, std::vector<uint64_t> effects);
  std::vector<uint64_t> RefusedEdits(uint64_t request_key);

 private:
  struct RefusalTime {
    absl::Time time;

    static size_t Weight() { return 1; }
  };
  struct WarmUp {
    static size_t Weight() { return 1; }
  };
  struct Effects {
    std::vector<uint64_t> effects;

    size_t Weight() const { return 16 + effects.size(); }
  };

  Recent<HeldCall> calls_{1 << 20};
  Recent<RefusalTime> deferrals_{1000};
  Recent<WarmUp> warm_ups_{1000};
  Recent<Effects> searches_{50'000};
};

}  // namespace secateur::agent
