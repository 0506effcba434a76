#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/pipeline/record.h"
#include "common/pricing/usage.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// A request's prompt, in the model's own tokens.
struct SentPrompt {
  // As it would have been billed without the agent's cache markers and pings.
  pricing::Tokens billed;
  // Whether it would have asked for caching without them.
  bool asks_caching = false;
  // Estimates: the tools that were sent, and by how much the edit shortened them.
  int64_t tool_tokens = 0;
  int64_t removed_tokens = 0;
  // The shortest prefix that the model caches.
  int64_t min_cache_tokens = 0;
};

// How a request would have been billed had no request's tools ever been edited.
struct Unedited {
  // What was sent, less the cache misses that edits caused.
  pricing::Tokens kept;
  // Where all of the tools would have been billed, if not where the ones that were sent were.
  int64_t pricing::Tokens::* tool_tier = nullptr;
  // Of a request that had no edit: what it read only because others keep that warm. With any edit
  // it would have had to write as much of that as was left.
  int64_t read_from_others = 0;
};

// What the provider's prompt cache would hold had no request's tools ever been edited.
//
// Tools open the prompt, so a change to them loses all that was cached. A request that misses may
// have missed because of our edit, or would have missed anyway; the first is a cost of ours
// (re-warm) and the second is not, and the provider does not say which. So this follows two things
// as they would be with no edit: each conversation's last turn, and the start that conversations
// with the same tools share. If one of them would have been warm, and what was really sent differs
// from it only by an edit, the tokens that it covers count as read.
//
// It never makes a request dearer than it was billed, and where one host cannot tell, it blames the
// edit, so a saving errs low. Not thread-safe.
class ShadowCache {
 public:
  explicit ShadowCache(const v1::AccountState& saved = {});
  void Save(v1::AccountState& state) const;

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
    // An unedited opening read it although this host had let it expire. So others keep it warm, and
    // may be other organisations, whose cache an edited request cannot share.
    bool warm_elsewhere = false;
  };

  struct ShadowedRequest;
  static int64_t SharedRead(const ShadowedRequest& request, const Prefix& prefix);
  static int64_t HistoryRead(const ShadowedRequest& request, const Prefix& prefix,
                             const v1::LastTurn& last);
  static bool IsWarmHere(const ShadowedRequest& request, const Prefix& prefix);
  static int64_t ReadFromOthers(const ShadowedRequest& request, const Prefix& prefix);
  void NoteWhoWarms(const ShadowedRequest& request, Prefix& prefix);
  static void Remember(const ShadowedRequest& request, bool missed_by_edit, Prefix& prefix,
                       v1::LastTurn& last);

  std::unordered_map<uint64_t, Prefix> prefixes_;
  // Unix seconds. What this host sent before its first request here is not known.
  std::optional<int64_t> watching_since_;
};

}  // namespace secateur::agent
