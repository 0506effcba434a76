#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "agent/pipeline/record.h"
#include "common/pricing/usage.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// A request's prompt, in the model's own tokens.
struct SentPrompt {
  pricing::Tokens billed;
  // Estimates: the tools that were sent, and those that the edit took out.
  int64_t tool_tokens = 0;
  int64_t removed_tokens = 0;
  // The shortest prefix that the model caches; 0 if the price table does not say.
  int64_t min_cache_tokens = 0;
};

// How a request would have been billed had no request ever been edited.
struct Unedited {
  // What was sent, less the cache misses that edits caused.
  pricing::Tokens kept;
  // What the edit took out.
  pricing::Tokens removed;
};

// What the provider's prompt cache would hold had no request ever been edited, as far as one host
// can tell. Where it cannot, it blames the edit. Not thread-safe.
class ShadowCache {
 public:
  // `record` must have a manifest. `last` is the conversation's previous turn, or empty, and
  // becomes this one.
  Unedited Replay(const RequestRecord& record, const SentPrompt& prompt, v1::LastTurn& last);

 private:
  // The start that conversations with the same endpoint, model and offered tools have in common.
  struct Prefix {
    struct Variant {
      uint64_t cut;
      int64_t expiry;
    };
    // The edits that it was sent with lately.
    std::vector<Variant> variants;
    // Unedited. Until an opening request has read it, this is the whole of one, so too long.
    int64_t tokens = 0;
    bool measured = false;
  };

  struct ShadowedRequest;
  static int64_t SharedRead(const ShadowedRequest& turn, const Prefix& prefix);
  static int64_t HistoryRead(const ShadowedRequest& turn, const Prefix& prefix,
                             const v1::LastTurn& last);
  static void Remember(const ShadowedRequest& turn, bool disturbed, Prefix& prefix,
                       v1::LastTurn& last);

  std::unordered_map<uint64_t, Prefix> prefixes_;
};

}  // namespace secateur::agent
