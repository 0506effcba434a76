#pragma once

#include <cstdint>
#include <optional>

#include <absl/time/time.h>

#include "agent/cache/bounded_map.h"
#include "agent/cache/notes.h"
#include "common/ledger/causes.h"
#include "common/pricing/usage.h"

namespace secateur::agent {

// One answered request, as the provider's cache saw it.
struct CacheUse {
  const CacheNotes& notes;
  absl::Time start;
  pricing::Tokens billed;

  // Hashes. `model` covers the upstream; `tools` is of those that the client put in the prompt, in
  // their order, and `tool_set` of the same in any order; `edit` is of what the agent did to them.
  uint64_t conversation = 0;
  uint64_t model = 0;
  uint64_t tools = 0;
  uint64_t tool_set = 0;
  uint64_t edit = 0;
  // An estimate, of the tools as they were sent.
  int64_t tool_tokens = 0;

  // The API caches only what is marked.
  bool needs_markers = false;
  // How long an entry would last without keep-warm, and the shortest one.
  absl::Duration lifetime;
  int64_t minimum_tokens = 0;
};

// What comparing a request with those before it shows.
struct CacheFinding {
  // Why `missed_tokens` were not read. Whatever else was not read is new content.
  ledger::Cause cause = ledger::Cause::kNewContent;
  int64_t missed_tokens = 0;
  // The part of those that had been sent before, and so could have been read.
  int64_t wasted_tokens = 0;
  // Since the start of the thread's last request.
  std::optional<absl::Duration> gap;
  // Nothing but time stood between this request and what the last one cached.
  bool extends_last = false;
  // The thread that a compaction has ended; or 0.
  uint64_t replaced_thread = 0;
  // Tokens that were read only because the agent kept them warm, and the list that did so.
  int64_t rescued_tokens = 0;
  CacheLever rescuer;
  // Tokens at the prompt's start that other hosts are seen to keep warm.
  int64_t warm_elsewhere_tokens = 0;
};

// Says why a request missed the provider's cache, or why it did not.
//
// A provider reports how many tokens it read, but not why it read no more. So this remembers each
// thread's last request, and each caller's last opening, as hashes and sizes. What that request
// sent is what this one could have read; if the usage falls short of it, the first thing that
// differs is the cause. A hash is only ever asked to explain a miss that the usage shows, and what
// has no explanation is `unknown`. It lives in memory, so the first miss after a restart is unknown
// too.
//
// Give it requests in the order that they ended. Not thread-safe.
class CacheHistory {
 public:
  CacheFinding Note(const CacheUse& use);
  // A ping has read the thread's last prompt.
  void NotePing(uint64_t thread, absl::Time time);

 private:
  struct LastRequest {
    absl::Time start = absl::InfinitePast();
    absl::Duration lifetime;
    // Until when keep-warm has made it last.
    absl::Time kept_until = absl::InfinitePast();
    CacheLever keeper;
    uint64_t model = 0;
    uint64_t tools = 0;
    uint64_t tool_set = 0;
    uint64_t edit = 0;
    PromptOutline outline;
    int64_t prompt_tokens = 0;
    // The part of those that went into the cache, and that of the tools and the system prompt.
    int64_t cached_tokens = 0;
    int64_t shared_tokens = 0;

    uint64_t SentTools() const;
  };

  // The start that all conversations with the same model and tools have in common.
  struct SharedStart {
    absl::Time expiry = absl::InfinitePast();
    absl::Time kept_until = absl::InfinitePast();
    CacheLever keeper;
    // The last time that this host had let it expire, it was there all the same.
    bool warm_elsewhere = false;
  };

  static std::optional<ledger::Cause> FirstChange(const LastRequest& before,
                                                  const LastRequest& now);
  static void ExplainTurn(const CacheUse& use, const LastRequest& before, const LastRequest& now,
                          CacheFinding& finding);
  void ExplainOpening(const CacheUse& use, const LastRequest& now, CacheFinding& finding);
  void FindRescue(const CacheUse& use, const LastRequest* before, const LastRequest& now,
                  CacheFinding& finding);

  BoundedMap<LastRequest> threads_{10'000};
  // By caller and set of tools.
  BoundedMap<LastRequest> openings_{1'000};
  // The latest thread of each conversation, set of tools and system prompt.
  BoundedMap<uint64_t> lines_{10'000};
  BoundedMap<SharedStart> starts_{1'000};
};

}  // namespace secateur::agent
