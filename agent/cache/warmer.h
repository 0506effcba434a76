#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/time/time.h>

#include "agent/cache/budget.h"
#include "agent/cache/history.h"
#include "agent/cache/odds.h"
#include "agent/cache/state.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

struct RequestRecord;

// Why a pause got no further ping.
enum class PingStop {
  kNotWorthIt,
  kMovedOn,
  // A halt, a withdrawn consent, the bound on memory, or a newer request that is under way.
  kNotHeld,
  kClientGone,
  kRefused,
  kNoAnswer,
  kCacheLost,
  kHadOutput,
  kTooLate,
  kRateLimit,
  kDailyLimit,
  kLossLimit,
};

// Such as "daily_limit".
std::string_view NameOf(PingStop stop);

struct Ping {
  uint64_t thread = 0;
  // Of the pause, as CacheNotes::held.
  uint64_t number = 0;
  absl::Time time;
  std::shared_ptr<const HeldRequest> request;
  // The request that it repeats, for the books.
  std::shared_ptr<const RequestRecord> origin;
};

struct PingResult {
  // The client's process has ended, so it was not sent.
  bool client_gone = false;
  // 0 if no answer came.
  int status = 0;
  std::optional<pricing::Usage> usage;
  bool near_rate_limit = false;
};

// What an observed keep-warm would have gained and spent, in micros.
struct WarmProjection {
  std::shared_ptr<const RequestRecord> origin;
  double avoided = 0;
  double added = 0;
};

// Decides which caches to keep warm, how, and for how long.
//
// After each answer a thread pauses. The warmer plans how many pings that pause is worth, from the
// model's rates and this host's record of such pauses, and gives them out as they fall due. For a
// caller whose conversations would be cheaper with the long lifetime, it asks for that instead. An
// observed list goes through the same steps with a budget of its own, and nothing is sent.
//
// Once a pause has been refused a ping it never gets another, and its held request is dropped. It
// does no I/O, and is not thread-safe.
class Warmer {
 public:
  // Micros a token.
  struct Rates {
    double input = 0;
    double read = 0;
    double short_write = 0;
    double long_write = 0;
  };

  // A request whose list has keep-warm.
  struct Answered {
    const CacheUse& use;
    const CacheFinding& finding;
    Rates rates;
    std::string client;
    bool calls_tools = false;
    std::shared_ptr<const RequestRecord> origin;
  };

  // `state` is borrowed.
  Warmer(CacheState& state, const v1::KeepWarmState& saved);
  void Save(v1::KeepWarmState& saved) const;

  // Ends the thread's pause, and begins the next.
  void Note(const Answered& answered);
  // For a request that keep-warm does not apply to: its thread gets no more pings.
  void NoteMovedOn(uint64_t thread);
  // For every request, answered or not, and every ping. See KeepWarmBudget::Note.
  void NoteMoney(absl::Time now, int64_t spend, int64_t net, int64_t outlay);
  void NoteRateLimit(uint64_t caller, absl::Time now, bool near);

  // The next ping to send, if one is due. Finish it before asking again.
  std::optional<Ping> TakePing(absl::Time now);
  // Returns whether it renewed the cache.
  bool Finish(const Ping& ping, const PingResult& result);
  // Counts the pauses that go on, and plays observed pings.
  void Review(absl::Time now);
  // When TakePing or Review next has work.
  absl::Time NextDue() const;

  std::vector<WarmProjection> TakeProjections() { return std::exchange(projections_, {}); }
  const std::map<PingStop, int64_t>& stops() const { return stops_; }

 private:
  struct Pause {
    std::shared_ptr<const RequestRecord> origin;
    PauseTable* table = nullptr;
    uint64_t caller = 0;
    uint64_t held = 0;
    bool observed = false;
    bool attended = false;
    // Observed, and would have had the long lifetime.
    bool would_be_long = false;
    absl::Time start;
    // How much of it is in the table.
    absl::Duration counted;
    Stakes stakes;
    // The start of the last request or ping.
    absl::Time renewed;
    int pings_sent = 0;
    int pings_planned = 0;

    absl::Time NextPing() const;
  };

  // What each way would be expected to net for a caller's requests, the older ones fading.
  struct Caller {
    double requests = 0;
    double conversations = 0;
    double by_pings = 0;
    double by_long_lifetime = 0;
    double long_surcharges = 0;
    absl::Time no_pings_until = absl::InfinitePast();
    absl::Time rate_limited_until = absl::InfinitePast();
  };

  using Pauses = std::map<uint64_t, Pause>;

  PauseTable& TableFor(const std::string& client, v1::PauseKind kind);
  void End(Pause& pause, const Answered& answered);
  bool WeighLongLifetime(const Answered& answered, const Pause& pause, const PingPlan& plan);
  void ProjectLongLifetime(const Answered& answered, bool within_lifetime);
  std::optional<PingStop> Obstacle(const Pause& pause, absl::Time now);
  void PlayObservedPings(Pause& pause, absl::Time until);
  void Project(std::shared_ptr<const RequestRecord> origin, absl::Time now, double avoided,
               double added);
  double Left(bool observed, absl::Time now) const;
  void Stop(Pause& pause, PingStop reason);

  CacheState& state_;
  std::map<std::pair<std::string, v1::PauseKind>, PauseTable> tables_;
  // By thread.
  Pauses pauses_;
  BoundedMap<Caller> callers_{2'000};
  KeepWarmBudget budget_;
  KeepWarmBudget observed_budget_;
  std::vector<WarmProjection> projections_;
  std::map<PingStop, int64_t> stops_;
};

}  // namespace secateur::agent
